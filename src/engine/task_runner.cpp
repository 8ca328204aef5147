#include "engine/task_runner.h"

#include <thread>

#include "engine/known_answer.h"
#include "groth16/prover.h"
#include "groth16/verifier.h"

namespace grotto {
namespace {

// Before asking again for device memory that another process holds.
constexpr auto kPauseForMemory = std::chrono::milliseconds(500);

struct GaveWay : std::exception {};

}  // namespace

TaskRunner::TaskRunner(Catalog catalog, Backends backends, const EngineSettings& settings,
                       const Observers& observers)
    : catalog_(std::move(catalog)),
      backends_(std::move(backends)),
      settings_(settings),
      pools_(KeyPools::of(devices(), settings)),
      observers_(observers) {
  for (const CircuitId& id : CircuitId::all()) circuits_.try_emplace(id);
}

std::vector<DeviceInfo> TaskRunner::devices() const {
  std::vector<DeviceInfo> devices;
  devices.reserve(backends_.size());
  for (const auto& backend : backends_) devices.push_back(backend->info());
  return devices;
}

uint64_t TaskRunner::free_bytes(size_t device) const {
  try {
    return backends_[device]->free_bytes();
  } catch (const Error&) {
    return 0;  // Reports matter most when a card has failed.
  }
}

TaskResult TaskRunner::run(const Task& task) {
  const Clock::time_point start = Clock::now();
  try {
    switch (task.kind) {
      case Task::Kind::prepare:
        prepare(task);
        break;
      case Task::Kind::synthesize:
        timed(task, stage::kWitness, [&] {
          Job& job = *task.job;
          job.partitions[task.partition].witness = std::make_shared<Witness>(generate_witness(
              job.circuit->circuit, job.statement.value().partitions[task.partition].synthesis));
        });
        break;
      case Task::Kind::load:
        timed(task, stage::kLoadKey, [&] { load(task); });
        break;
      case Task::Kind::unload:
        task.key->key.reset();
        break;
      case Task::Kind::evaluate:
        return evaluate(task);
      case Task::Kind::check:
        return check(task);
      case Task::Kind::verify:
        timed(task, stage::kVerify, [&] { verify_partition(task); });
        break;
    }
    return {.elapsed = Clock::now() - start};
  } catch (const GaveWay&) {
    return {.error = Error(Cause::overloaded, "it gave way to more urgent work"), .gave_way = true};
  } catch (const Error& error) {
    const bool lacked_memory = task.is_on_device() && error.cause() == Cause::overloaded;
    if (lacked_memory) std::this_thread::sleep_for(kPauseForMemory);
    return {.error = error, .lacked_memory = lacked_memory};
  } catch (const std::exception& error) {
    return {.error = Error(Cause::system, "{}", error.what())};
  }
}

void TaskRunner::prepare(const Task& task) {
  Job& job = *task.job;
  if (!job.preload) {
    report(task, {.span = {stage::kQueue, job.arrival, Clock::now()}});
    const Request request = std::move(job.request);
    timed(task, stage::kDecode, [&] { job.statement = catalog_.decode(request); });
  }
  job.circuit = &compiled(task, job.preload ? *job.preload : job.statement.value().circuit);
}

const CompiledCircuit& TaskRunner::compiled(const Task& task, const CircuitId& id) {
  CacheEntry& entry = circuits_.at(id);
  const std::scoped_lock lock(entry.compiling);
  if (!entry.circuit) {
    catalog_.open_key(id);  // A missing key is the first thing to report.
    timed(task, stage::kCompile, [&] {
      Circuit circuit = catalog_.compile(id);
      std::vector<KeySizes> key_sizes(backends_.size());
      for (size_t i = 0; i < backends_.size(); ++i) {
        const Room room = pools_[i].room_for(id.kind, settings_);
        key_sizes[i] = {backends_[i]->footprint(circuit, room),
                        backends_[i]->footprint(circuit, {.device_bytes = 0})};
      }
      const uint64_t size = circuit.size_in_bytes();
      entry.circuit = std::make_unique<CompiledCircuit>(
          CompiledCircuit{id, std::move(circuit), size, std::move(key_sizes)});
    });
  }
  return *entry.circuit;
}

void TaskRunner::load(const Task& task) {
  KeySlot& slot = *task.key;
  const auto file = std::make_shared<const KeyFile>(catalog_.open_key(slot.circuit->id));
  file->check_fits(slot.circuit->circuit);
  slot.verifying_key = std::make_shared<VerifyingKey>(file->verifying_key());
  slot.key = backends_[task.device]->load(
      file, slot.circuit->circuit, slot.room, [&](uint64_t done, uint64_t total) {
        *task.pulse = Clock::now();
        if (slot.is_abandoned) throw Error(Cause::system, "the load was abandoned");
        observers_.tell(&Observer::key_load_progressed, done, total);
      });
}

TaskResult TaskRunner::evaluate(const Task& task) {
  const Clock::time_point start = Clock::now();
  std::vector<const Witness*> batch;
  batch.reserve(task.batch.size());
  for (const BatchMember& member : task.batch) batch.push_back(member.witness.get());
  Evaluation evaluation = task.key->key->evaluate(*task.witness, batch, [&] {
    *task.pulse = Clock::now();
    if (task.key->must_give_way) throw GaveWay();
  });

  const Span whole{stage::kDevice, evaluation.spans.front().start, evaluation.spans.back().end};
  report(task, {.span = {stage::kUpload, start, std::max(start, whole.start)}});
  for (const Span& span : evaluation.spans) report(task, {.span = span, .is_device_work = true});
  report(task, {.span = whole, .bus_bytes = evaluation.bus_bytes});
  return {.elapsed = whole.end - whole.start, .evaluation = std::move(evaluation)};
}

TaskResult TaskRunner::check(const Task& task) {
  if (gives_known_answer(*backends_[task.device], [&] { *task.pulse = Clock::now(); })) return {};
  return {.error = Error(Cause::system, "it failed its known-answer test"), .was_wrong = true};
}

// What is verified is the very bytes that will be returned.
void TaskRunner::verify_partition(const Task& task) {
  Job& job = *task.job;
  PartitionWork& work = job.partitions[task.partition];
  work.proof = assemble_proof(*job.verifying_key, work.sums, Blinding::fresh()).encode();
  try {
    verify(*job.verifying_key, job.statement.value().partitions[task.partition].public_inputs,
           ByteView(work.proof).first<Proof::kSize>());
  } catch (const Error& error) {
    // The witness satisfied the circuit, so the input is not to blame.
    throw Error(Cause::system,
                "the proof of partition {} failed its check ({}): the device or the {} parameter "
                "file is faulty",
                task.partition, error.what(), job.circuit->id.name());
  }
  work.witness.reset();
}

void TaskRunner::report(const Task& task, StageRecord record) const {
  const bool has_device = task.kind == Task::Kind::load || task.kind == Task::Kind::evaluate;
  const bool has_partition = task.kind != Task::Kind::load && task.kind != Task::Kind::prepare;
  record.job = task.job ? task.job->tag : task.key->first_job;
  if (has_partition) record.partition = task.partition;
  if (has_device) record.device = task.device;
  observers_.tell(&Observer::stage_ended, record);
}

void TaskRunner::timed(const Task& task, std::string_view stage,
                       const std::function<void()>& work) const {
  const Clock::time_point start = Clock::now();
  work();
  report(task, {.span = {stage, start, Clock::now()}});
}

}  // namespace grotto

#include "engine/task_runner.h"

#include "groth16/prover.h"
#include "groth16/verifier.h"

namespace grotto {

TaskRunner::TaskRunner(Catalog catalog, std::vector<std::unique_ptr<Backend>> backends,
                       const Observers& observers)
    : catalog_(std::move(catalog)), backends_(std::move(backends)), observers_(observers) {
  for (const CircuitId& id : CircuitId::all()) circuits_.try_emplace(id);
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
          job.partitions[task.partition].witness = std::make_unique<Witness>(generate_witness(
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
        return {.elapsed = evaluate(task)};
      case Task::Kind::verify:
        timed(task, stage::kVerify, [&] { verify_partition(task); });
        break;
    }
    return {.elapsed = Clock::now() - start};
  } catch (const Error& error) {
    return {.error = error};
  } catch (const std::exception& error) {
    return {.error = Error(Cause::system, "{}", error.what())};
  }
}

void TaskRunner::prepare(const Task& task) {
  Job& job = *task.job;
  if (!job.preload) {
    report(task, {stage::kQueue, job.arrival, Clock::now()});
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
      std::vector<Footprint> footprints;
      footprints.reserve(backends_.size());
      for (const auto& backend : backends_) footprints.push_back(backend->footprint(circuit));
      const uint64_t size = circuit.size_in_bytes();
      entry.circuit = std::make_unique<CompiledCircuit>(
          CompiledCircuit{id, std::move(circuit), size, std::move(footprints)});
    });
  }
  return *entry.circuit;
}

void TaskRunner::load(const Task& task) {
  KeySlot& slot = *task.key;
  const KeyFile file = catalog_.open_key(slot.circuit->id);
  file.check_fits(slot.circuit->circuit);
  slot.verifying_key = std::make_shared<VerifyingKey>(file.verifying_key());
  slot.key = backends_[task.device]->load(
      file, slot.circuit->circuit, task.lane, [&](uint64_t done, uint64_t total) {
        if (slot.is_abandoned) throw Error(Cause::system, "the load was abandoned");
        observers_.tell(&Observer::key_load_progressed, done, total);
      });
}

Clock::duration TaskRunner::evaluate(const Task& task) {
  PartitionWork& work = task.job->partitions[task.partition];
  const Clock::time_point start = Clock::now();
  const Evaluation evaluation = task.key->key->evaluate(*work.witness);
  work.sums = evaluation.sums;

  const Span whole{stage::kDevice, evaluation.spans.front().start, evaluation.spans.back().end};
  report(task, {stage::kUpload, start, std::max(start, whole.start)});
  for (const Span& span : evaluation.spans) report(task, span, /*is_device_work=*/true);
  report(task, whole);
  return whole.end - whole.start;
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

void TaskRunner::report(const Task& task, const Span& span, bool is_device_work) const {
  const bool has_device = task.kind == Task::Kind::load || task.kind == Task::Kind::evaluate;
  const bool has_partition = task.kind != Task::Kind::load && task.kind != Task::Kind::prepare;
  observers_.tell(
      &Observer::stage_ended,
      StageRecord{task.job ? task.job->tag : task.key->first_job, span,
                  has_partition ? std::optional(task.partition) : std::nullopt,
                  has_device ? std::optional(task.device) : std::nullopt, is_device_work});
}

void TaskRunner::timed(const Task& task, std::string_view stage,
                       const std::function<void()>& work) const {
  const Clock::time_point start = Clock::now();
  work();
  report(task, {stage, start, Clock::now()});
}

}  // namespace grotto

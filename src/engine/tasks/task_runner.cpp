#include "engine/tasks/task_runner.h"

#include "base/parallel.h"
#include "engine/devices/known_answer.h"
#include "groth16/prover.h"
#include "groth16/verifier.h"

namespace grotto {
namespace {

struct Stopped : std::exception {};

void pass_checkpoint(Task& task) {
  task.last_progress = Clock::now();
  if (task.must_stop) throw Stopped();
}

}  // namespace

TaskRunner::TaskRunner(Catalog catalog, Backends backends, const EngineSettings& settings,
                       HostLedger& ledger, Observers& observers)
    : catalog_(std::move(catalog)),
      backends_(std::move(backends)),
      settings_(settings),
      ledger_(ledger),
      observers_(observers) {}

uint64_t TaskRunner::free_bytes(size_t device) const {
  try {
    return backends_[device]->free_bytes();
  } catch (const Error&) {
    return 0;  // A status report must not fail with the card, since that is when it matters most.
  }
}

// The fit is that of the plain key, which is used wherever a derived key would not fit.
CircuitFit TaskRunner::examine(const CircuitId& id) const {
  const KeyFile file = catalog_.open_key(id);
  const Circuit circuit = catalog_.compile(id);
  file.check_fits(circuit);
  return CircuitFit::of(id, KeyShape::of(circuit, KeyForm::plain), backends_, settings_);
}

KeyFile TaskRunner::open_plain_key(const CircuitId& id, const Circuit& circuit) const {
  KeyFile file = catalog_.open_key(id);
  file.check_fits(circuit);
  return file;
}

KeyChoice TaskRunner::choose_form(const CircuitId& id, const Circuit& circuit,
                                  const VerifyingKey& key) const {
  return KeyChoice::make(catalog_, id, circuit, key, backends_, settings_);
}

void TaskRunner::run(Task& task) const {
  task.began = Clock::now();
  try {
    std::visit([&](auto& work) { perform(task, work); }, task.work);
  } catch (const Stopped&) {
    task.was_stopped = true;
  } catch (const Error& error) {
    task.error = error;
    if (error.cause() == Cause::bad_key) report_damaged_key(task);
  } catch (const std::bad_alloc&) {
    task.error = Error(Cause::host, "the host is out of memory");
  } catch (const std::exception& error) {
    task.error = Error(Cause::host, "{}", error.what());
  }
  task.ended = Clock::now();
}

void TaskRunner::perform(Task& task, work::Decode& work) const {
  const Request request = std::move(work.request);
  work.statement->value = catalog_.decode(request);
  report(task, {stage::kDecode, task.began, Clock::now()});
}

// The file is opened before the circuit is compiled, so that a missing key is reported at once.
void TaskRunner::perform(Task& task, work::OpenFiles& work) const {
  const CircuitId& id = task.circuit.value();
  KeyFile file = catalog_.open_key(id);
  const Clock::time_point start = Clock::now();
  const bool compiles = work.circuit == nullptr;
  if (compiles) {
    const auto compiled = std::make_shared<Held<Circuit>>();
    compiled->value = catalog_.compile(id);
    compiled->memory = ledger_.record_circuit(compiled->value->size_in_bytes());
    work.circuit = compiled;
  }

  const Circuit& circuit = work.circuit->value.value();
  file.check_fits(circuit);
  KeyChoice choice =
      work.may_use_derived_key ? choose_form(id, circuit, file.verifying_key()) : KeyChoice();
  if (choice.warning) observers_.tell(news_of(&Observer::warned, *choice.warning));

  work.opened = std::make_shared<OpenKey>();
  OpenKey& opened = *work.opened;
  opened.circuit = work.circuit;
  opened.form = choice.form();
  opened.verifying_key = std::make_shared<VerifyingKey>(file.verifying_key());
  opened.key = std::make_unique<ProvingKey>(std::move(file), circuit, std::move(choice.derived));
  opened.path = opened.key->path_of(opened.key->shape().sections.front());
  work.fit = CircuitFit::of(id, opened.key->shape(), backends_, settings_);
  observers_.tell(news_of(&Observer::key_opened, id, opened.form, opened.path));
  if (compiles) report(task, {stage::kCompile, start, Clock::now()});
}

void TaskRunner::perform(Task& task, work::MakeWitness& work) const {
  const Partition& partition = work.statement->value->partitions[task.partitions[0]];
  work.witness->value = generate_witness(work.circuit->value.value(), partition.synthesis);
  report(task, {stage::kWitness, task.began, Clock::now()});
}

// The proof is verified from its encoding, so that the very bytes that are returned are checked.
void TaskRunner::perform(Task& task, work::Verify& work) const {
  const size_t index = task.partitions[0];
  const std::vector<Fr>& inputs = work.statement->value->partitions[index].public_inputs;
  Affine<G1> input_sum;
  side_by_side(
      [&] { input_sum = sum_inputs(*work.key, inputs); },
      [&] { work.proof = assemble_proof(*work.key, work.sums, Blinding::fresh()).encode(); });
  try {
    verify(*work.key, input_sum, ByteView(work.proof).first<Proof::kSize>());
  } catch (const Error& error) {
    // The witness satisfied the circuit, so the input is not to blame.
    throw Error(Cause::device,
                "the proof of partition {} failed its check ({}): the device or the {} parameter "
                "file is faulty",
                index, error.what(), task.circuit->name());
  }
  report(task, {stage::kVerify, task.began, Clock::now()});
}

void TaskRunner::perform(Task& /*task*/, work::ShrinkCopy& work) {
  work.source->copy.shrink_to(work.bytes_to_keep);
}

void TaskRunner::perform(Task& task, work::TestDevice& work) const {
  work.gave_known_answer =
      gives_known_answer(*backends_[*task.device], [&] { task.last_progress = Clock::now(); });
}

void TaskRunner::perform(Task& task, work::Load& work) const {
  OpenKey& source = *task.key->source;
  work.files_had_changed = source.key->has_changed();
  if (work.files_had_changed) return;
  Backend& device = *backends_[*task.device];
  task.key->loaded = device.load(*source.key, source.copy, work.room, load_progress(task));
  if (const auto remark = device.take_remark())
    observers_.tell(news_of(&Observer::remarked, device.info().label() + ": " + *remark));
}

void TaskRunner::perform(Task& task, work::GrowCopy& work) const {
  work.warning = task.key->loaded->copy_to_host(work.extent, work.most_bytes, load_progress(task));
}

void TaskRunner::perform(Task& task, work::Unload& /*work*/) { task.key->loaded.reset(); }

void TaskRunner::perform(Task& task, work::SumQuotient& work) const {
  work.result = task.key->loaded->sum_quotient(work.witness, [&] { pass_checkpoint(task); });
  for (const Span& span : work.result.use.spans) report(task, span, /*is_device_work=*/true);
}

void TaskRunner::perform(Task& task, work::SumWitnesses& work) const {
  work.result = task.key->loaded->sum_witnesses(work.batch, [&] { pass_checkpoint(task); });
  for (const Span& span : work.result.use.spans) report(task, span, /*is_device_work=*/true);
  if (work.result.use.ride) report(task, *work.result.use.ride);
}

// Damage is not reported if the file has since been replaced, because the new one may be sound.
void TaskRunner::report_damaged_key(const Task& task) const {
  if (task.key && !task.key->source->key->has_changed())
    observers_.tell(
        news_of(&Observer::key_found_damaged, task.circuit.value(), task.error.value()));
}

Progress TaskRunner::load_progress(Task& task) const {
  return [this, &task](uint64_t done, uint64_t total) {
    pass_checkpoint(task);
    observers_.tell(news_of(&Observer::key_load_progressed, done, total));
  };
}

void TaskRunner::report(const Task& task, const Span& span, bool is_device_work) const {
  StageRecord record{task.job, span, std::nullopt, task.device, is_device_work};
  if (!task.partitions.empty()) record.partition = task.partitions[0];
  observers_.tell(news_of(&Observer::stage_ended, record));
}

}  // namespace grotto

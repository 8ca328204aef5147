#include "engine/jobs/partition_work.h"

namespace grotto {

PartitionState PartitionWork::state() const {
  if (phase_ != PartitionState::ready) return phase_;
  if (is_on_device(Half::quotient) || is_on_device(Half::witness_sums))
    return PartitionState::on_device;
  return has_started(Half::quotient) && has_started(Half::witness_sums) ? PartitionState::summed
                                                                        : PartitionState::ready;
}

EngineStatus::PartitionStatus PartitionWork::status() const {
  const bool has_only_sums_there =
      is_on_device(Half::witness_sums) && !is_on_device(Half::quotient);
  return {state(), source_of(has_only_sums_there ? Half::witness_sums : Half::quotient).device,
          dispatched_};
}

void PartitionWork::reserve_witness(Reservation memory) {
  witness_ = std::make_shared<Held<Witness>>();
  witness_->memory = std::move(memory);
}

std::shared_ptr<Held<Witness>> PartitionWork::start_witness() {
  phase_ = PartitionState::synthesizing;
  return witness_;
}

bool PartitionWork::is_waiting_for(Half half) const {
  return phase_ == PartitionState::ready && !has_started(half);
}

std::optional<size_t> PartitionWork::preferred_device() const {
  const HalfWork& sums = halves_[Half::witness_sums];
  return has_started(Half::witness_sums) && sums.is_alone ? std::optional(sums.source.device)
                                                          : std::nullopt;
}

void PartitionWork::start(Half half, const Task& task, bool leads_task, Clock::time_point now) {
  if (state() != PartitionState::on_device) dispatched_ = now;
  halves_[half] = {.progress = Progress::running,
                   .source = {task.device.value(), task.key->load, task.key->source->form},
                   .leads_task = leads_task,
                   .is_alone = task.partitions.size() == 1,
                   .failures = halves_[half].failures};
}

void PartitionWork::finish(Half half, const Task& task, size_t member) {
  if (half == Half::quotient) sums_.h = task.as<work::SumQuotient>().result.h;
  if (half == Half::witness_sums)
    sums_.witness = task.as<work::SumWitnesses>().result.members.at(member);
  const DeviceUse& use = task.device_use();
  HalfWork& work = halves_[half];
  work.progress = Progress::done;
  if (work.leads_task) {
    work.time = {work.source.device,
                 task.began,
                 {stage::kDevice, use.spans.front().start, use.spans.back().end},
                 use.bus_bytes};
  }

  // Halves from different forms of a key cannot be combined, so the older half is made again.
  const Source& of_quotient = source_of(Half::quotient);
  const Source& of_witness = source_of(Half::witness_sums);
  if (has_all_sums() && of_quotient.form != of_witness.form)
    restart(of_quotient.load < of_witness.load ? Half::quotient : Half::witness_sums);
}

bool PartitionWork::count_failure(Half half) {
  const size_t before = attempts_used();
  ++halves_[half].failures;
  return attempts_used() > before;
}

size_t PartitionWork::attempts_used() const {
  return rejected_.size() +
         std::max(halves_[Half::quotient].failures, halves_[Half::witness_sums].failures);
}

bool PartitionWork::has_all_sums() const {
  return phase_ == PartitionState::ready && std::ranges::all_of(halves_, [](const HalfWork& work) {
           return work.progress == Progress::done;
         });
}

std::vector<PartitionWork::DeviceTime> PartitionWork::device_times() const {
  std::vector<DeviceTime> times;
  for (const HalfWork& work : halves_) {
    if (!work.time) continue;
    if (times.empty() || times.back().device != work.time->device) {
      times.push_back(*work.time);
      continue;
    }
    DeviceTime& both = times.back();
    both.picked_up = std::min(both.picked_up, work.time->picked_up);
    both.span.start = std::min(both.span.start, work.time->span.start);
    both.span.end = std::max(both.span.end, work.time->span.end);
    both.bus_bytes += work.time->bus_bytes;
  }
  return times;
}

const KeySums& PartitionWork::start_verifying() {
  phase_ = PartitionState::verifying;
  return sums_;
}

bool PartitionWork::repeats_a_rejected_proof() const {
  return std::ranges::any_of(rejected_, [&](const Rejected& attempt) {
    return attempt.sums.h == sums_.h && attempt.sums.witness == sums_.witness;
  });
}

std::vector<Source> PartitionWork::reject() {
  std::vector<Source> wrong = contradicted_sources();
  rejected_.push_back({sums_, source_of(Half::witness_sums), source_of(Half::quotient)});
  phase_ = PartitionState::ready;
  restart(Half::witness_sums);
  restart(Half::quotient);
  return wrong;
}

std::vector<Source> PartitionWork::accept(Bytes proof) {
  phase_ = PartitionState::done;
  proof_ = std::move(proof);
  return contradicted_sources();
}

bool PartitionWork::is_on_device(Half half) const {
  return halves_[half].progress == Progress::running && halves_[half].leads_task;
}

// Returns the sources of rejected attempts that are now known to have been wrong. That is so if the
// latest sums differ from theirs, and have either verified or come from the same device. A bad file
// or bad input gives the same sums every time, so it never gets a sound card blamed.
std::vector<Source> PartitionWork::contradicted_sources() const {
  std::vector<Source> wrong;
  const auto judge = [&](bool differs, const Source& earlier, Half half) {
    if (differs && (phase_ == PartitionState::done || earlier.device == source_of(half).device))
      wrong.push_back(earlier);
  };
  for (const Rejected& attempt : rejected_) {
    // The two forms of a key give different sums when both are right.
    if (attempt.of_quotient.form != source_of(Half::quotient).form) continue;
    judge(attempt.sums.h != sums_.h, attempt.of_quotient, Half::quotient);
    judge(attempt.sums.witness != sums_.witness, attempt.of_witness_sums, Half::witness_sums);
  }
  return wrong;
}

}  // namespace grotto

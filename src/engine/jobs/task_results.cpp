#include "engine/jobs/task_results.h"

namespace grotto {
namespace {

Half half_of(const Task& task) {
  return task.is<work::SumQuotient>() ? Half::quotient : Half::witness_sums;
}

bool may_pass(Cause cause) {
  return cause == Cause::device || cause == Cause::host || cause == Cause::unreadable_key;
}

}  // namespace

void TaskResults::take(const Task& task) const {
  if (task.error) return take_failure(task, *task.error);
  if (task.is_sum() && task.was_stopped) return restart_sums(task);

  Job* job = jobs_.find(task.job.id);
  if (job == nullptr) return;
  if (task.is_sum()) {
    take_sums(*job, task);
  } else if (task.is<work::Decode>()) {
    jobs_.finish_decoding(*job);
  } else if (task.is<work::MakeWitness>()) {
    job->add_synthesis_time(task.ended - task.began);
    job->partitions()[task.partitions[0]].finish_witness();
  } else if (task.is<work::Verify>()) {
    accept_proof(*job, task);
  }
}

void TaskResults::take_failure(const Task& task, const Error& error) const {
  if (task.is_sum()) restart_sums(task);
  // A bad derived key costs no attempt: the KeyShelf has switched to the plain key.
  if (error.cause() == Cause::bad_derived_key) return;
  if (task.is<work::OpenFiles, work::Load, work::GrowCopy>()) return fail_key_task(task, error);
  Job* job = task.is<work::Unload>() ? nullptr : jobs_.find(task.job.id);
  if (job == nullptr) return;

  if (task.is<work::Verify>() && error.cause() == Cause::device) {
    reject_proof(*job, task, error);
  } else if (!task.is_sum()) {
    fail(*job, error);
  } else if (error.cause() == Cause::device_full) {
    note_wait_for_memory(*job, *task.device, error);
  } else {
    if (error.cause() == Cause::device) job->avoid(*task.device);
    PartitionWork& work = job->partitions()[task.partitions[0]];
    if (work.count_failure(half_of(task)) || !may_pass(error.cause()))
      retry_or_fail(*job, work.attempts_used(), *task.device, error);
  }
}

void TaskResults::take_sums(Job& job, const Task& task) const {
  const DeviceUse& use = task.device_use();
  job.add_device_time(use.spans.back().end - use.spans.front().start);
  for (size_t i = 0; i < task.partitions.size(); ++i) {
    PartitionWork& work = job.partitions()[task.partitions[i]];
    work.finish(half_of(task), task, i);
    if (work.has_all_sums()) report_device_time(job, task.partitions[i]);
  }
}

void TaskResults::report_device_time(Job& job, size_t partition) const {
  for (const auto& [device, picked_up, span, bus_bytes] :
       job.partitions()[partition].device_times()) {
    const Span upload{stage::kUpload, picked_up, std::max(picked_up, span.start)};
    outbox_.tell(&Observer::stage_ended, StageRecord{job.tag(), upload, partition, device});
    outbox_.tell(&Observer::stage_ended,
                 StageRecord{job.tag(), span, partition, device, false, bus_bytes});
  }
}

void TaskResults::accept_proof(Job& job, const Task& task) const {
  PartitionWork& work = job.partitions()[task.partitions[0]];
  for (const Source& wrong : work.accept(task.as<work::Verify>().proof))
    health_.convict(wrong, now_);
  outbox_.discard(work.release_witness());

  const size_t total = job.partitions().size();
  outbox_.tell(&Observer::partition_proved, job.tag(), total - job.partitions_left(), total);
  if (job.partitions_left() > 0) return;

  Outcome outcome;
  for (const PartitionWork& partition : job.partitions()) append(outcome.proof, partition.proof());
  jobs_.answer(job.tag().id, std::move(outcome), now_);
}

// The job avoids a device only if that device made both halves. If two shared the work, avoiding
// one might send every retry to the faulty one. The retry runs on one device, so it shows which it
// is.
void TaskResults::reject_proof(Job& job, const Task& task, const Error& error) const {
  PartitionWork& work = job.partitions()[task.partitions[0]];
  const size_t device = work.source_of(Half::quotient).device;
  if (work.source_of(Half::witness_sums).device == device) job.avoid(device);
  for (const Source& source :
       std::set{work.source_of(Half::quotient), work.source_of(Half::witness_sums)}) {
    // A flipped bit in the loaded key or the host's copy would spoil every later proof.
    keys_.on(source.device).drop(source.load);
    shelf_.distrust_copy(*job.circuit(), source.load);
    health_.suspect(source.device, Fault::wrong_proof, error);
  }
  if (has_fallback(work.source_of(Half::quotient).form) && work.repeats_a_rejected_proof())
    shelf_.disprove(*job.circuit());
  for (const Source& wrong : work.reject()) health_.convict(wrong, now_);
  if (health_.is_any_left()) retry_or_fail(job, work.attempts_used(), device, error);
}

void TaskResults::restart_sums(const Task& task) const {
  Job* job = jobs_.find(task.job.id);
  if (job == nullptr) return;
  for (const size_t k : task.partitions) job->partitions()[k].restart(half_of(task));
}

// A failure to open, load or copy a key counts against every job that is waiting for that key.
void TaskResults::fail_key_task(const Task& task, const Error& error) const {
  for (const SharedJob& job : jobs_.in_order()) {
    if (job->circuit() != task.circuit) continue;
    if (task.is<work::OpenFiles>()) {
      fail(*job, error);
    } else if (job->stage() != Job::Stage::started ||
               job->avoided_devices().contains(*task.device)) {
      continue;
    } else if (error.cause() == Cause::device_full) {
      note_wait_for_memory(*job, *task.device, error);
    } else {
      if (error.cause() == Cause::device) job->avoid(*task.device);
      retry_or_fail(*job, job->count_failed_load(), *task.device, error);
    }
  }
}

void TaskResults::note_wait_for_memory(Job& job, size_t device, const Error& error) const {
  if (job.is_first_wait_for_memory()) outbox_.tell(&Observer::retried, job.tag(), device, error);
}

void TaskResults::retry_or_fail(Job& job, size_t attempts_used, size_t device,
                                const Error& error) const {
  if (!may_pass(error.cause())) {
    fail(job, error);
  } else if (attempts_used >= settings_.max_attempts) {
    fail(job, Error(error.cause(), "{} (attempt {} of {})", error.what(), attempts_used,
                    settings_.max_attempts));
  } else {
    outbox_.tell(&Observer::retried, job.tag(), device, error);
  }
}

void TaskResults::fail(const Job& job, const Error& error) const {
  jobs_.answer(job.tag().id, {.status = Outcome::Status::failed, .error = error}, now_);
}

}  // namespace grotto

// Taking in the results of tasks.
#include "engine/scheduler.h"

namespace grotto {

void Scheduler::complete(const Task& task, const TaskResult& result) {
  if (!task.is_on_device()) {
    --(task.kind == Task::Kind::verify ? busy_verifiers_ : busy_workers_)[task.lane];
    complete_for_jobs(task, result);
    return;
  }

  Device& device = devices_[task.device];
  const auto running = std::ranges::find_if(
      device.tasks, [&](const RunningTask& other) { return other.task.number == task.number; });
  if (!running->is_given_up) complete_for_jobs(task, result);
  device.tasks.erase(running);
  *task.pulse = Clock::now();
  complete_on_device(device, task, result);
}

void Scheduler::complete_on_device(Device& device, const Task& task, const TaskResult& result) {
  if (task.kind == Task::Kind::check) return complete_check(device, result);

  KeySlot& slot = *task.key;
  slot.last_used = Clock::now();
  if (result.error && result.error->cause() == Cause::system && !slot.is_abandoned)
    suspect(device, slot, Fault::error, *result.error);

  if (task.kind == Task::Kind::evaluate) {
    --slot.users;
    // Loaded anew, it will take less memory, or be read from a file that has been mended.
    if (result.error && !result.gave_way) slot.is_unwanted = true;
  } else if (task.kind == Task::Kind::load && !result.error) {
    slot.state = KeySlot::State::ready;
    slot.footprint = slot.key->footprint();
    slot.is_abandoned = false;
  } else {
    if (result.lacked_memory) device.lacks_free_memory[task.lane] = true;
    device.keys.remove_if([&](const KeySlot& other) { return &other == &slot; });
  }
}

void Scheduler::complete_for_jobs(const Task& task, const TaskResult& result) {
  if (task.kind == Task::Kind::load) complete_load(task, result);
  if (!task.job) return;

  Job& job = *task.job;
  --job.running_tasks;
  if (task.kind == Task::Kind::prepare) return complete_prepare(job, result);
  if (task.kind == Task::Kind::evaluate) complete_batch(task, result);
  if (job.state != Job::State::answered) complete_partition_step(task, result);
}

void Scheduler::complete_prepare(Job& job, const TaskResult& result) {
  job.working_bytes = 0;
  if (job.circuit != nullptr) circuits_.insert(job.circuit);
  if (result.error) fail(job, *result.error);
  if (job.state == Job::State::answered) return;

  job.state = Job::State::prepared;
  if (job.statement) {
    job.queue_bytes = std::min(job.queue_bytes, job.statement->size_in_bytes);
    job.partitions.resize(job.statement->partitions.size());
  }
}

void Scheduler::complete_load(const Task& task, const TaskResult& result) {
  for (const JobPtr& job : jobs_) {
    if (job->state != Job::State::started || job->circuit != task.key->circuit) continue;
    if (!result.error) {
      job->timings.key_load = std::max(job->timings.key_load, result.elapsed);
    } else if (result.lacked_memory) {
      wait_for_memory(*job, task.device, *result.error);
    } else if (!task.key->is_abandoned && !job->failed_devices.contains(task.device)) {
      job->failed_devices.insert(task.device);
      retry_or_fail(*job, job->failed_loads, task.device, *result.error);
    }
  }
}

// A member whose quotient is done has no evaluation left to carry its sums, so it starts again.
void Scheduler::complete_batch(const Task& task, const TaskResult& result) {
  for (size_t i = 0; i < task.batch.size(); ++i) {
    --task.batch[i].job->running_tasks;
    PartitionWork& work = task.batch[i].work();
    if (result.error) {
      work.batching = PartitionWork::Batching::waiting;
      if (work.state == PartitionState::evaluated) work.state = PartitionState::ready;
    } else {
      work.batching = PartitionWork::Batching::done;
      work.sums.witness = result.evaluation.batch[i];
    }
  }
}

void Scheduler::complete_partition_step(const Task& task, const TaskResult& result) {
  Job& job = *task.job;
  PartitionWork& work = job.partitions[task.partition];
  if (task.kind == Task::Kind::synthesize) {
    job.timings.synthesis += result.elapsed;
    work.state = PartitionState::ready;
    if (result.error) fail(job, *result.error);
  } else if (result.error) {
    work.state = PartitionState::ready;
    if (task.kind == Task::Kind::verify) {
      reject_proof(job, work, *result.error);
    } else if (result.lacked_memory) {
      wait_for_memory(job, task.device, *result.error);
    } else if (!result.gave_way) {
      job.failed_devices.insert(task.device);
      retry_or_fail(job, work.attempts, task.device, *result.error);
    }
  } else if (task.kind == Task::Kind::evaluate) {
    job.timings.device += result.elapsed;
    work.sums.h = result.evaluation.h;
    const bool has_lost_its_batch = work.batching == PartitionWork::Batching::waiting;
    work.state = has_lost_its_batch ? PartitionState::ready : PartitionState::evaluated;
  } else {
    complete_proof(job, work);
    convict_sources(work);
  }
}

void Scheduler::complete_proof(Job& job, PartitionWork& work) {
  work.state = PartitionState::done;
  job.working_bytes -= Witness::size_in_bytes(job.circuit->circuit);
  const size_t left = job.count_before(PartitionState::done);
  observers_.tell(&Observer::partition_proved, job.tag, job.partitions.size() - left,
                  job.partitions.size());
  if (left > 0) return;

  Outcome outcome;
  for (const PartitionWork& partition : job.partitions) append(outcome.proof, partition.proof);
  answer(job, std::move(outcome));
}

// If two devices shared the work, avoiding either might send every attempt to the faulty one. The
// next attempt is one device's alone, so it tells which.
void Scheduler::reject_proof(Job& job, PartitionWork& work, const Error& error) {
  const size_t device = work.quotient_source.device;
  if (work.batch_source.device == device) job.failed_devices.insert(device);
  work.batching = PartitionWork::Batching::waiting;
  retry_or_fail(job, work.attempts, device, error);
  suspect_sources(work, error);
}

// It counts as no attempt, so the job waits for as long as its caller does.
void Scheduler::wait_for_memory(Job& job, size_t device, const Error& error) {
  if (!std::exchange(job.has_waited_for_device_memory, true))
    observers_.tell(&Observer::retried, job.tag, device, error);
}

void Scheduler::retry_or_fail(Job& job, size_t& attempts, size_t device, const Error& error) {
  if (error.cause() != Cause::system) {
    fail(job, error);
  } else if (++attempts >= settings_.max_attempts) {
    fail(job, Error(Cause::system, "{} (attempt {} of {})", error.what(), attempts,
                    settings_.max_attempts));
  } else {
    observers_.tell(&Observer::retried, job.tag, device, error);
  }
}

}  // namespace grotto

// Taking in the results of tasks.
#include "engine/scheduler.h"

namespace grotto {

void Scheduler::complete(const Task& task, const TaskResult& result) {
  if (task.job) --task.job->running_tasks;
  switch (task.kind) {
    case Task::Kind::prepare:
      --busy_workers_[task.lane];
      task.job->working_bytes = 0;
      if (task.job->circuit != nullptr) circuits_.insert(task.job->circuit);
      result.error ? fail(*task.job, *result.error) : complete_prepare(*task.job);
      return;
    case Task::Kind::load:
    case Task::Kind::unload:
      complete_key_move(task, result);
      return;
    case Task::Kind::synthesize:
      --busy_workers_[task.lane];
      task.job->timings.synthesis += result.elapsed;
      break;
    case Task::Kind::evaluate:
      --devices_[task.device].evaluating[task.lane];
      --task.key->users;
      task.key->last_used = Clock::now();
      task.job->timings.device += result.elapsed;
      if (result.lacked_memory) task.key->is_unwanted = true;  // Loaded anew, it will take less.
      complete_batch(task, result);
      break;
    case Task::Kind::verify:
      --busy_verifiers_[task.lane];
      break;
  }
  if (task.job->state != Job::State::answered) complete_partition_step(task, result);
}

void Scheduler::complete_prepare(Job& job) {
  if (job.state == Job::State::answered) return;
  job.state = Job::State::prepared;
  if (job.statement) {
    job.queue_bytes = std::min(job.queue_bytes, job.statement->size_in_bytes);
    job.partitions.resize(job.statement->partitions.size());
  }
  if (!usable_devices(job, devices_).empty()) return;

  try {
    devices_[0].pools.check_fits(job.circuit->id, job.circuit->need(0));
  } catch (const Error& error) {
    fail(job, error);
  }
}

void Scheduler::complete_key_move(const Task& task, const TaskResult& result) {
  Device& device = devices_[task.device];
  if (!task.is_on_callers_thread) device.is_moving_key[task.lane] = false;

  if (task.kind == Task::Kind::load) {
    for (const JobPtr& job : jobs_) {
      if (job->state != Job::State::started || job->circuit != task.key->circuit) continue;
      if (!result.error) {
        job->timings.key_load = std::max(job->timings.key_load, result.elapsed);
      } else if (result.lacked_memory) {
        device.lacks_free_memory[task.lane] = true;
        wait_for_memory(*job, task.device, *result.error);
      } else if (!task.key->is_abandoned && !job->failed_devices.contains(task.device)) {
        retry_or_fail(*job, job->failed_loads, task.device, *result.error);
      }
    }
    if (!result.error) {
      task.key->state = KeySlot::State::ready;
      task.key->footprint = task.key->key->footprint();
      task.key->is_abandoned = false;
      task.key->last_used = Clock::now();
      return;
    }
  }
  device.keys.remove_if([&](const KeySlot& slot) { return &slot == task.key; });
}

// A member whose quotient is done has no evaluation left to carry its sums, so it starts again.
void Scheduler::complete_batch(const Task& task, const TaskResult& result) {
  for (const BatchMember& member : task.batch) {
    --member.job->running_tasks;
    PartitionWork& work = member.work();
    work.batching = result.error ? PartitionWork::Batching::waiting : PartitionWork::Batching::done;
    if (result.error && work.state == PartitionState::evaluated) work.state = PartitionState::ready;
  }
}

void Scheduler::complete_partition_step(const Task& task, const TaskResult& result) {
  Job& job = *task.job;
  PartitionWork& work = job.partitions[task.partition];
  if (task.kind == Task::Kind::synthesize) {
    work.state = PartitionState::ready;
    if (result.error) fail(job, *result.error);
  } else if (result.error) {
    work.state = PartitionState::ready;
    if (task.kind == Task::Kind::verify) {
      work.batching = PartitionWork::Batching::waiting;
      job.failed_devices.insert(work.batch_device);
    }
    if (result.lacked_memory) {
      wait_for_memory(job, task.device, *result.error);
    } else if (!result.gave_way) {
      retry_or_fail(job, work.attempts, task.device, *result.error);
    }
  } else if (task.kind == Task::Kind::evaluate) {
    const bool has_lost_its_batch = work.batching == PartitionWork::Batching::waiting;
    work.state = has_lost_its_batch ? PartitionState::ready : PartitionState::evaluated;
  } else {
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
    job.failed_devices.insert(device);
    if (usable_devices(job, devices_).empty()) job.failed_devices.clear();
  }
}

}  // namespace grotto

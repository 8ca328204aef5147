// Choosing the next tasks.
#include "engine/scheduler.h"
#include "filecoin/proof_kinds.h"

namespace grotto {
namespace {

size_t total_evaluating(const Device& device) {
  return device.evaluating(Lane::normal) + device.evaluating(Lane::high) +
         device.evaluating(Lane::critical);
}

bool has_all_witnesses(const Job& job) {
  return job.state == Job::State::started && job.count_before(PartitionState::ready) == 0;
}

bool awaits_batch(const PartitionWork& work) {
  return work.batching == PartitionWork::Batching::waiting;
}

}  // namespace

std::vector<Task> Scheduler::next_tasks() {
  for (Device& device : devices_) watch_for_stall(device);
  for (const JobPtr& job : jobs_) {
    if (job->state == Job::State::prepared || job->state == Job::State::started)
      review_prospects(*job);
  }

  PerLane<Ahead> ahead{};
  bool is_starved = false;
  for (const JobPtr& job : jobs_) advance_on_host(job, ahead[job->lane()], is_starved);

  // A preload that is over must leave the plan before the plan is acted on.
  for (const JobPtr& job : jobs_) {
    if (job->state == Job::State::started && job->preload && has_preloaded(*job)) answer(*job, {});
  }

  const KeyPlan plan = plan_keys(jobs_, devices_);
  for (Device& device : devices_) move_keys(device, plan);
  for (const JobPtr& job : jobs_) dispatch(job, plan);
  for (Device& device : devices_) preempt(device, plan);
  for (Device& device : devices_) check_if_due(device);
  return std::exchange(launched_, {});
}

bool Scheduler::has_preloaded(const Job& job) {
  const auto has_key = [&](size_t device) {
    const KeySlot* slot = devices_[device].find(job.circuit);
    return slot != nullptr && slot->state == KeySlot::State::ready;
  };
  const std::vector<size_t> usable = usable_devices(job, devices_);
  return !usable.empty() && std::ranges::all_of(usable, has_key);
}

void Scheduler::advance_on_host(const JobPtr& job, Ahead& ahead, bool& is_starved) {
  const Lane lane = job->lane();
  // A PoSt's witness is large, and takes less time to make than to prove.
  const size_t lookahead = devices_.size() * (lane == Lane::normal ? settings_.lookahead : 1);

  if (job->state == Job::State::queued && busy_workers_[lane] < settings_.witness_workers &&
      reserve(*job, decoding_memory(job->request), is_starved)) {
    job->state = Job::State::preparing;
    launch({.kind = Task::Kind::prepare, .lane = lane, .job = job});
  }
  const bool joins_batch =
      ahead.jobs_in_next_batch > 0 && ahead.jobs_in_next_batch < settings_.max_batch_jobs;
  if (job->state == Job::State::prepared && (ahead.partitions < lookahead || joins_batch) &&
      reserve(*job, job->partitions.size() * Witness::size_in_bytes(job->circuit->circuit),
              is_starved)) {
    job->state = Job::State::started;
    job->timings.queue = Clock::now() - job->arrival;
  }

  if (job->state == Job::State::started) {
    launch_partitions(job);
    ahead.partitions += job->count_before(PartitionState::evaluating);
    if (lane == Lane::normal && is_streamed(job->circuit) &&
        std::ranges::all_of(job->partitions, awaits_batch))
      ++ahead.jobs_in_next_batch;
  } else if (job->state != Job::State::answered) {
    ahead = {ahead.partitions + lookahead, settings_.max_batch_jobs};
  }
}

bool Scheduler::is_streamed(const CompiledCircuit* circuit) {
  return std::ranges::any_of(devices_, [&](Device& device) {
    const KeySlot* slot = device.find(circuit);
    return slot != nullptr && slot->state == KeySlot::State::ready && slot->key->batch_limit() > 1;
  });
}

// Once a job has to wait for memory, no later one may take any, or it could wait for ever.
bool Scheduler::reserve(Job& job, uint64_t bytes, bool& is_starved) {
  if (is_starved) return false;
  const uint64_t limit = host_shares().working_for(job.tag.kind);
  if (working_bytes() + bytes <= limit) {
    job.working_bytes = bytes;
    return true;
  }
  if (std::ranges::all_of(jobs_, [](const JobPtr& other) { return other->working_bytes == 0; })) {
    fail(job, Error(Cause::unsupported,
                    "it needs {} of working memory, and the memory budget of {} allows {}",
                    format_size(working_bytes() + bytes), format_size(settings_.host_budget),
                    format_size(limit)));
  } else {
    is_starved = true;
  }
  return false;
}

void Scheduler::launch_partitions(const JobPtr& job) {
  const Lane lane = job->lane();
  for (size_t k = 0; k < job->partitions.size(); ++k) {
    PartitionState& state = job->partitions[k].state;
    if (state == PartitionState::pending && busy_workers_[lane] < settings_.witness_workers) {
      state = PartitionState::synthesizing;
      launch({.kind = Task::Kind::synthesize, .lane = lane, .job = job, .partition = k});
    } else if (state == PartitionState::evaluated &&
               job->partitions[k].batching == PartitionWork::Batching::done &&
               busy_verifiers_[lane] == 0) {
      state = PartitionState::verifying;
      launch({.kind = Task::Kind::verify,
              .lane = lane,
              .job = job,
              .partition = k,
              .device = job->partitions[k].quotient_source.device});
    }
  }
}

void Scheduler::dispatch(const JobPtr& job, const KeyPlan& plan) {
  // Any partition may turn out to be damaged, and then none should have been proved.
  if (!has_all_witnesses(*job)) return;

  for (size_t k = 0; k < job->partitions.size(); ++k) {
    PartitionWork& work = job->partitions[k];
    if (work.state != PartitionState::ready) continue;
    Device* idlest = nullptr;
    for (Device& device : devices_) {
      if (!can_evaluate(*job, device, plan)) continue;
      if (idlest == nullptr || total_evaluating(device) < total_evaluating(*idlest))
        idlest = &device;
    }
    if (idlest == nullptr) return;

    KeySlot* slot = idlest->find(job->circuit);
    ++slot->users;
    slot->last_used = work.dispatched = Clock::now();
    if (!job->verifying_key) job->verifying_key = slot->verifying_key;
    work.state = PartitionState::evaluating;
    work.quotient_source = {idlest->index, slot->load};
    launch({.kind = Task::Kind::evaluate,
            .lane = job->lane(),
            .job = job,
            .partition = k,
            .device = idlest->index,
            .key = slot,
            .witness = work.witness,
            .batch = awaits_batch(work)
                         ? gather_batch({job, k}, idlest->index, slot->key->batch_limit())
                         : std::vector<BatchMember>()});
  }
}

// Takes whatever is ready to share the first member's bases, and waits for nothing. A partition
// whose proof was rejected joins no other's batch, so that one device answers for its next.
std::vector<BatchMember> Scheduler::gather_batch(const BatchMember& first, size_t device,
                                                 size_t limit) const {
  std::vector<BatchMember> batch{first};
  const auto add_partitions = [&](const JobPtr& job) {
    const size_t before = batch.size();
    for (size_t k = 0; k < job->partitions.size() && batch.size() < limit; ++k) {
      const PartitionWork& work = job->partitions[k];
      if (work.state == PartitionState::ready && awaits_batch(work) && work.rejected.empty())
        batch.push_back({job, k});
    }
    return batch.size() > before;
  };

  add_partitions(first.job);
  size_t job_count = 1;
  for (const JobPtr& job : jobs_) {
    if (job_count == settings_.max_batch_jobs) break;
    if (job == first.job || !has_all_witnesses(*job) || job->circuit != first.job->circuit ||
        job->failed_devices.contains(device))
      continue;
    if (add_partitions(job)) ++job_count;
  }
  return batch;
}

// A more urgent lane does not wait for the partitions that are running: it overtakes or preempts
// them on the device. The less urgent lanes then start no more until it is done.
bool Scheduler::can_evaluate(const Job& job, Device& device, const KeyPlan& plan) const {
  const KeySlot* slot = device.find(job.circuit);
  const auto is_more_urgent = [&](const RunningTask& running) {
    return running.task.kind == Task::Kind::evaluate && running.task.lane > job.lane();
  };
  return device.status.service == Service::serving && slot != nullptr &&
         slot->state == KeySlot::State::ready && !slot->is_unwanted &&
         plans_for(plan, device.index, job.circuit) && !job.failed_devices.contains(device.index) &&
         device.evaluating(job.lane()) < settings_.partitions_per_device &&
         std::ranges::none_of(device.tasks, is_more_urgent);
}

void Scheduler::launch(Task task) {
  if (task.job) ++task.job->running_tasks;
  for (const BatchMember& member : task.batch) {
    ++member.job->running_tasks;
    member.work().batching = PartitionWork::Batching::running;
    member.work().batch_source = {task.device, task.key->load};
  }
  if (task.is_on_device()) {
    begin_on_device(task);
  } else {
    ++(task.kind == Task::Kind::verify ? busy_verifiers_ : busy_workers_)[task.lane];
  }
  launched_.push_back(std::move(task));
}

// The tasks of a pool take turns with its workspace, so the progress of any one speaks for all.
void Scheduler::begin_on_device(Task& task) {
  Device& device = devices_[task.device];
  task.number = ++last_number_;
  task.pulse = &device.pulses.at(task.pool());
  const auto shares_pulse = [&](const RunningTask& other) {
    return other.task.pulse == task.pulse;
  };
  if (std::ranges::none_of(device.tasks, shares_pulse)) *task.pulse = Clock::now();
  device.tasks.push_back({task});
}

}  // namespace grotto

// Choosing the next tasks.
#include <numeric>

#include "engine/scheduler.h"
#include "filecoin/proof_kinds.h"

namespace grotto {
namespace {

size_t total_evaluating(const Device& device) {
  return std::accumulate(device.evaluating.begin(), device.evaluating.end(), size_t{0});
}

bool has_all_witnesses(const Job& job) {
  return job.state == Job::State::started && job.count_before(PartitionState::ready) == 0;
}

bool awaits_batch(const PartitionWork& work) {
  return work.batching == PartitionWork::Batching::waiting;
}

}  // namespace

std::vector<Task> Scheduler::next_tasks() {
  PerLane<Ahead> ahead{};
  bool is_starved = false;
  for (const JobPtr& job : jobs_) advance_on_host(job, ahead[job->lane()], is_starved);

  // A preload that is over must leave the plan before the plan is acted on.
  for (const JobPtr& job : jobs_) {
    if (job->state != Job::State::started || !job->preload) continue;
    const auto is_ready = [&](size_t device) {
      const KeySlot* slot = devices_[device].find(job->circuit);
      return slot != nullptr && slot->state == KeySlot::State::ready;
    };
    if (std::ranges::all_of(usable_devices(*job, devices_), is_ready)) answer(*job, {});
  }

  const KeyPlan plan = plan_keys(jobs_, devices_);
  for (Device& device : devices_) move_keys(device, plan);
  for (const JobPtr& job : jobs_) dispatch(job, plan);
  for (Device& device : devices_) preempt(device, plan);
  return std::exchange(launched_, {});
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
  const bool is_winning = job.lane() == Lane::critical;
  const HostBudget budget = host_shares();
  const uint64_t limit = budget.working - (is_winning ? 0 : budget.winning_reserve);
  if (!is_starved && working_bytes() + bytes <= limit) {
    job.working_bytes = bytes;
    return true;
  }
  if (!is_starved &&
      std::ranges::all_of(jobs_, [](const JobPtr& other) { return other->working_bytes == 0; })) {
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
              .device = job->partitions[k].device});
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
    work.device = idlest->index;
    launch({.kind = Task::Kind::evaluate,
            .lane = job->lane(),
            .job = job,
            .partition = k,
            .device = idlest->index,
            .key = slot,
            .batch = awaits_batch(work)
                         ? gather_batch({job, k}, idlest->index, slot->key->batch_limit())
                         : std::vector<BatchMember>()});
  }
}

// Takes whatever is ready to share the first member's bases, and waits for nothing.
std::vector<BatchMember> Scheduler::gather_batch(const BatchMember& first, size_t device,
                                                 size_t limit) const {
  std::vector<BatchMember> batch{first};
  const auto add_partitions = [&](const JobPtr& job) {
    const size_t before = batch.size();
    for (size_t k = 0; k < job->partitions.size() && batch.size() < limit; ++k) {
      if (job->partitions[k].state == PartitionState::ready && awaits_batch(job->partitions[k]))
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
  const auto more_urgent =
      std::span(device.evaluating).subspan(static_cast<size_t>(job.lane()) + 1);
  return slot != nullptr && slot->state == KeySlot::State::ready && !slot->is_unwanted &&
         plans_for(plan, device.index, job.circuit) && !job.failed_devices.contains(device.index) &&
         device.evaluating[job.lane()] < settings_.partitions_per_device &&
         std::ranges::all_of(more_urgent, [](size_t count) { return count == 0; });
}

void Scheduler::launch(Task task) {
  if (task.job) ++task.job->running_tasks;
  switch (task.kind) {
    case Task::Kind::prepare:
    case Task::Kind::synthesize:
      ++busy_workers_[task.lane];
      break;
    case Task::Kind::load:
    case Task::Kind::unload:
      devices_[task.device].is_moving_key[task.lane] = true;
      break;
    case Task::Kind::evaluate:
      ++devices_[task.device].evaluating[task.lane];
      for (const BatchMember& member : task.batch) {
        ++member.job->running_tasks;
        member.work().batching = PartitionWork::Batching::running;
        member.work().batch_device = task.device;
      }
      break;
    case Task::Kind::verify:
      ++busy_verifiers_[task.lane];
      break;
  }
  launched_.push_back(std::move(task));
}

}  // namespace grotto

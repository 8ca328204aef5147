// Choosing the next tasks.
#include <numeric>

#include "engine/scheduler.h"
#include "filecoin/proof_kinds.h"

namespace grotto {
namespace {

size_t total_evaluating(const Device& device) {
  return std::accumulate(device.evaluating.begin(), device.evaluating.end(), size_t{0});
}

}  // namespace

std::vector<Task> Scheduler::next_tasks() {
  PerLane<size_t> ahead{};
  bool is_starved = false;
  for (const JobPtr& job : jobs_) advance_on_host(job, ahead, is_starved);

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
  return std::exchange(launched_, {});
}

// `ahead` counts the partitions of earlier jobs that have yet to reach a device. It bounds how far
// the witnesses run ahead, and it keeps jobs starting in order.
void Scheduler::advance_on_host(const JobPtr& job, PerLane<size_t>& ahead, bool& is_starved) {
  const Lane lane = job->lane();
  // A PoSt's witness is large, and takes less time to make than to prove.
  const size_t lookahead = devices_.size() * (lane == Lane::normal ? settings_.lookahead : 1);

  if (job->state == Job::State::queued && busy_workers_[lane] < settings_.witness_workers &&
      reserve(*job, decoding_memory(job->request), is_starved)) {
    job->state = Job::State::preparing;
    launch({.kind = Task::Kind::prepare, .lane = lane, .job = job});
  }
  if (job->state == Job::State::prepared && ahead[lane] < lookahead &&
      reserve(*job, job->partitions.size() * Witness::size_in_bytes(job->circuit->circuit),
              is_starved)) {
    job->state = Job::State::started;
    job->timings.queue = Clock::now() - job->arrival;
  }

  if (job->state == Job::State::started) {
    launch_partitions(job);
    ahead[lane] += job->count_before(PartitionState::evaluating);
  } else if (job->state != Job::State::answered) {
    ahead[lane] += lookahead;
  }
}

// Once a job has to wait for memory, no later one may take any, or it could wait for ever.
bool Scheduler::reserve(Job& job, uint64_t bytes, bool& is_starved) {
  const bool is_winning = job.lane() == Lane::critical;
  const uint64_t limit = budget_.working - (is_winning ? 0 : budget_.winning_reserve);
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
    } else if (state == PartitionState::evaluated && busy_verifiers_[lane] == 0) {
      state = PartitionState::verifying;
      launch({.kind = Task::Kind::verify,
              .lane = lane,
              .job = job,
              .partition = k,
              .device = job->partitions[k].device});
    }
  }
}

void Scheduler::move_keys(Device& device, const KeyPlan& plan) {
  std::array<bool, KeyPools::kCount> is_claimed{};  // By a key that is waiting for room.
  for (const JobPtr& job : plan[device.index]) {
    const CompiledCircuit& circuit = *job->circuit;
    bool& pool_is_claimed = is_claimed[KeyPools::pool_of(circuit.id.kind)];
    if (pool_is_claimed || device.find(&circuit) != nullptr) continue;

    if (device.is_moving_key[job->lane()]) {
      pool_is_claimed = true;
    } else if (fits(pool_use(device, circuit) + circuit.footprints[device.index],
                    device.capacity_for(circuit))) {
      KeySlot& slot = device.keys.emplace_back();
      slot.circuit = &circuit;
      slot.first_job = job->tag;
      launch({.kind = Task::Kind::load, .lane = job->lane(), .device = device.index, .key = &slot});
    } else {
      pool_is_claimed = true;
      make_room(device, plan, *job);
    }
  }
}

// Evicts the least recently used key that is not in the plan, as soon as no partition is on it.
void Scheduler::make_room(Device& device, const KeyPlan& plan, const Job& job) {
  KeySlot* victim = nullptr;
  for (KeySlot& slot : device.keys) {
    if (KeyPools::pool_of(slot.circuit->id.kind) != KeyPools::pool_of(job.tag.kind)) continue;
    if (slot.state == KeySlot::State::unloading) return;
    if (plans_for(plan, device.index, slot.circuit)) continue;
    if (victim == nullptr || slot.last_used < victim->last_used) victim = &slot;
  }
  if (victim == nullptr || victim->users > 0) return;
  if (victim->state == KeySlot::State::loading) {
    victim->is_abandoned = true;
    return;
  }
  victim->state = KeySlot::State::unloading;
  launch({.kind = Task::Kind::unload, .lane = job.lane(), .device = device.index, .key = victim});
}

void Scheduler::dispatch(const JobPtr& job, const KeyPlan& plan) {
  // Any partition may turn out to be damaged, and then none should have been proved.
  if (job->state != Job::State::started || job->count_before(PartitionState::ready) > 0) return;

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
            .key = slot});
  }
}

// A more urgent lane does not wait for the partitions that are running: the device's own priorities
// let it past them. The less urgent lanes then start no more until it is done.
bool Scheduler::can_evaluate(const Job& job, Device& device, const KeyPlan& plan) const {
  const KeySlot* slot = device.find(job.circuit);
  const auto more_urgent =
      std::span(device.evaluating).subspan(static_cast<size_t>(job.lane()) + 1);
  return slot != nullptr && slot->state == KeySlot::State::ready &&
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
      break;
    case Task::Kind::verify:
      ++busy_verifiers_[task.lane];
      break;
  }
  launched_.push_back(std::move(task));
}

}  // namespace grotto

// Moving keys on and off the devices.
#include <map>

#include "engine/scheduler.h"

namespace grotto {
namespace {

// The least recently used key that is in the way of `circuit` and may go.
KeySlot* choose_victim(Device& device, const CompiledCircuit& circuit, const auto& may_go) {
  KeySlot* victim = nullptr;
  for (KeySlot& slot : device.keys) {
    if (!share_a_pool(*slot.circuit, circuit)) continue;
    if (slot.state == KeySlot::State::unloading) return nullptr;
    if (may_go(slot) && (victim == nullptr || slot.last_used < victim->last_used)) victim = &slot;
  }
  return victim;
}

}  // namespace

// The keys of a pool are loaded one at a time, in the plan's order.
void Scheduler::move_keys(Device& device, const KeyPlan& plan) {
  if (device.status.service == Service::stalled) return;
  std::array<bool, KeyPools::kCount> is_claimed{};
  for (const JobPtr& job : plan[device.index]) {
    bool& pool_is_claimed = is_claimed[KeyPools::pool_of(job->tag.kind)];
    const KeySlot* slot = device.find(job->circuit);
    if (slot != nullptr && slot->state == KeySlot::State::ready) continue;
    if (!std::exchange(pool_is_claimed, true) && slot == nullptr &&
        device.status.service == Service::serving && !device.is_moving_key(job->lane()))
      bring_key(device, plan, *job);
  }

  for (KeySlot& slot : device.keys) {
    const Lane lane = lane_of(slot.circuit->id.kind);
    const bool has_expired = settings_.idle_timeout &&
                             !plans_for(plan, device.index, slot.circuit) &&
                             Clock::now() - slot.last_used >= *settings_.idle_timeout;
    if ((slot.is_unwanted || has_expired) && !device.is_moving_key(lane))
      unload_if_idle(device, slot, lane);
  }
}

void Scheduler::bring_key(Device& device, const KeyPlan& plan, const Job& job) {
  const CompiledCircuit& circuit = *job.circuit;
  const auto is_unplanned = [&](const KeySlot& slot) {
    return !plans_for(plan, device.index, slot.circuit);
  };
  if (!fits_beside_loaded_keys(device, circuit)) {
    KeySlot* victim = choose_victim(device, circuit, is_unplanned);
    if (victim == nullptr) return;
    if (victim->state == KeySlot::State::loading) victim->is_abandoned = true;
    unload_if_idle(device, *victim, job.lane());
    return;
  }

  // Another process holds memory that the plan counted on, so even a planned key may have to go.
  if (std::exchange(device.lacks_free_memory[job.lane()], false)) {
    KeySlot* victim = choose_victim(device, circuit, [&](const KeySlot& slot) {
      return is_unplanned(slot) || lane_of(slot.circuit->id.kind) < job.lane();
    });
    if (victim != nullptr) victim->is_unwanted = true;
  }
  load_key(device, job);
}

void Scheduler::load_key(Device& device, const Job& job) {
  const CompiledCircuit& circuit = *job.circuit;
  const Footprint others = pool_use(device, circuit);
  Room room = device.pools.room_for(circuit.id.kind, settings_);
  room.device_bytes -= others.device_bytes;
  // A copy may take neither what other keys' copies have, nor what jobs are using now.
  const uint64_t unused = left_after(settings_.host_budget, host_bytes() - copy_bytes());
  room.copy_bytes = left_after(std::min(room.copy_bytes, unused), copy_bytes(/*except=*/&circuit));

  Footprint most = circuit.key_sizes[device.index].best;
  most.copy_bytes = std::min(most.copy_bytes, room.copy_bytes);
  if (!fits(others + most, device.capacity_for(circuit))) {
    most.workspace_bytes =
        std::max(others.workspace_bytes, circuit.need(device.index).workspace_bytes);
    most.device_bytes = room.device_bytes - most.workspace_bytes;
  }

  KeySlot& slot = device.keys.emplace_back();
  slot.circuit = &circuit;
  slot.load = ++last_number_;
  slot.first_job = job.tag;
  slot.room = room;
  slot.footprint = most;
  launch({.kind = Task::Kind::load, .lane = job.lane(), .device = device.index, .key = &slot});
}

void Scheduler::unload_if_idle(Device& device, KeySlot& slot, Lane lane) {
  if (slot.state != KeySlot::State::ready || slot.users > 0) return;
  slot.state = KeySlot::State::unloading;
  launch({.kind = Task::Kind::unload, .lane = lane, .device = device.index, .key = &slot});
}

// Sealing and WindowPoSt share a workspace, so they cannot run side by side.
void Scheduler::preempt(Device& device, const KeyPlan& plan) {
  for (KeySlot& slot : device.keys) {
    const bool is_sealing = lane_of(slot.circuit->id.kind) == Lane::normal;
    slot.must_give_way = slot.is_unwanted || !plans_for(plan, device.index, slot.circuit) ||
                         (is_sealing && device.evaluating(Lane::high) > 0);
  }
}

uint64_t Scheduler::copy_bytes(const CompiledCircuit* except) const {
  std::map<const CompiledCircuit*, uint64_t> copies;
  for (const Device& device : devices_) {
    for (const KeySlot& slot : device.keys)
      copies[slot.circuit] = std::max(copies[slot.circuit], slot.footprint.copy_bytes);
  }
  uint64_t total = 0;
  for (const auto& [circuit, size] : copies) total += circuit == except ? 0 : size;
  return total;
}

}  // namespace grotto

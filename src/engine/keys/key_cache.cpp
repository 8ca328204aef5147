#include "engine/keys/key_cache.h"

namespace grotto {

KeyCache::KeyCache(const EngineSettings& settings, const std::vector<KeyPools>& pools,
                   const DeviceHealth& health, KeyShelf& shelf, HostLedger& ledger, Outbox& outbox)
    : health_(health), shelf_(shelf) {
  for (size_t device = 0; device < pools.size(); ++device)
    devices_.emplace_back(device, pools[device], settings, shelf, ledger, outbox);
}

std::vector<size_t> KeyCache::usable_devices(const CircuitId& id,
                                             const std::set<size_t>& avoided) const {
  const auto is_able = [&](size_t device) {
    return !health_.status(device).is_in_trouble() && !devices_[device].misfit(id) &&
           !avoided.contains(device);
  };
  const auto has_room = [&](size_t device) {
    return devices_[device].cost_of(id) != DeviceKeys::Cost::uncertain;
  };
  std::vector<size_t> usable;
  for (size_t device = 0; device < devices_.size(); ++device) {
    if (is_able(device) && !health_.status(device).is_paused) usable.push_back(device);
  }
  for (const size_t paused : health_.paused_devices()) {
    if (is_able(paused) && std::ranges::none_of(usable, has_room)) usable.push_back(paused);
  }
  return usable;
}

bool KeyCache::must_take_turns(const CircuitId& x, const CircuitId& y) const {
  return shelf_.facts(x) != nullptr && shelf_.facts(y) != nullptr &&
         std::ranges::none_of(devices_,
                              [&](const DeviceKeys& keys) { return keys.can_hold_both(x, y); });
}

void KeyCache::arrange(std::span<const Demand> demands, bool may_grow_idle_copies,
                       Clock::time_point now) {
  std::map<CircuitId, size_t> devices_wanted;
  for (DeviceKeys& keys : devices_) keys.clear_assignments();
  for (const Demand& demand : demands)
    assign(demand, devices_wanted[demand.circuit] += demand.devices);

  shelf_.empty_suspect_copies();
  const auto is_in_demand = [&](const CircuitId& id) { return devices_wanted.contains(id); };
  for (size_t device = 0; device < devices_.size(); ++device) {
    if (health_.status(device).is_paused) vacate(device);
    devices_[device].move_keys(health_.status(device).service, is_in_demand, now);
    devices_[device].copy_before_proving([&](const CircuitId& id) { return may_shrink_copy(id); },
                                         now);
  }
  if (may_grow_idle_copies) start_idle_copy(is_in_demand);
}

// A key stays on the devices that have it. It is also assigned to others, the cheapest first, until
// it has one device for each unfinished partition or no other has room beside the earlier keys.
void KeyCache::assign(const Demand& demand, size_t devices_wanted) {
  const auto cost = [&](size_t device) { return devices_[device].cost_of(demand.circuit); };
  std::vector<size_t> candidates = usable_devices(demand.circuit, demand.avoided_devices);
  std::ranges::stable_sort(candidates, {}, cost);

  size_t placed = 0;
  for (const size_t device : candidates) {
    const DeviceKeys::Cost its_cost = cost(device);
    if (placed >= devices_wanted && its_cost != DeviceKeys::Cost::nothing) break;
    // A device that another process has filled may never load the key, so it is not counted.
    if (devices_[device].assign(demand.circuit, demand.job, !demand.is_preload) &&
        its_cost != DeviceKeys::Cost::uncertain)
      ++placed;
  }
}

// A paused card gives up the keys that another can take, which frees its memory for other uses. It
// keeps WinningPoSt's, which is small, and which there would be no time to load when it is needed.
void KeyCache::vacate(size_t device) {
  devices_[device].drop_idle_keys([&](const CircuitId& id) {
    return policy_of(id.kind).pool != KeyPool::reserved && shelf_.facts(id) != nullptr &&
           std::ranges::count(usable_devices(id, {}), device) == 0;
  });
}

// Background copies grow one at a time. They wait for any load, since a sealing key that is being
// loaded has the first claim on the budget.
void KeyCache::start_idle_copy(const DeviceKeys::KeyFilter& is_in_demand) {
  if (shelf_.is_any_copy_task_running() || std::ranges::any_of(devices_, &DeviceKeys::is_loading))
    return;
  for (size_t device = 0; device < devices_.size(); ++device) {
    if (health_.is_serving(device) && devices_[device].start_idle_copy(is_in_demand)) return;
  }
}

uint64_t KeyCache::streamed_for_each_partition(const CircuitId& id) const {
  uint64_t most = 0;
  for (const DeviceKeys& keys : devices_)
    most = std::max(most, keys.streamed_for_each_partition(id));
  return most;
}

// A sealing key that is on a card reads its copy for every partition, so that copy is left alone.
bool KeyCache::may_shrink_copy(const CircuitId& id) const {
  return policy_of(id.kind).copying == Copying::when_idle || !is_on_a_device(id);
}

bool KeyCache::is_on_a_device(const CircuitId& id) const {
  return std::ranges::any_of(devices_, [&](const DeviceKeys& keys) { return keys.has(id); });
}

uint64_t KeyCache::evict(const CircuitId& id) {
  const auto uses_it = [&](const DeviceKeys& keys) { return keys.is_using(id); };
  if (shelf_.is_opening(id) || std::ranges::any_of(devices_, uses_it))
    throw Error(Cause::overloaded, "the {} key is in use", id.name());

  uint64_t freed = shelf_.copy_bytes(id);
  for (const DeviceKeys& keys : devices_) freed += keys.bytes_kept_for(id);
  shelf_.forget(id);
  return freed;
}

std::vector<EngineStatus::KeyStatus> KeyCache::status() const {
  std::vector<EngineStatus::KeyStatus> keys;
  for (const DeviceKeys& device : devices_) device.report(keys);
  return keys;
}

}  // namespace grotto

#pragma once

#include "engine/devices/device_health.h"
#include "engine/keys/device_keys.h"

namespace grotto {

// A job's claim to have its key on some devices.
struct Demand {
  const JobTag& job;
  CircuitId circuit;
  size_t devices;  // As many as the job could use at once.
  const std::set<size_t>& avoided_devices;
  bool is_preload;
};

// Which key is on which device, and what must be loaded or evicted for the jobs.
//
// After every event it walks the demands in order, and assigns each device the keys that it should
// hold. Sums start only with assigned keys, so any other key falls idle, and is evicted if its room
// is needed.
class KeyCache {
 public:
  KeyCache(const EngineSettings& settings, const std::vector<KeyPools>& pools,
           const DeviceHealth& health, KeyShelf& shelf, HostLedger& ledger, Outbox& outbox);

  size_t device_count() const { return devices_.size(); }
  const DeviceKeys& on(size_t device) const { return devices_[device]; }
  DeviceKeys& on(size_t device) { return devices_[device]; }

  // The devices that are large enough for the key, not in trouble, and not to be avoided. If all
  // of those are paused or short of memory, the one that was paused last stands in for them.
  std::vector<size_t> usable_devices(const CircuitId& id, const std::set<size_t>& avoided) const;

  // Whether no device has room for both keys at once.
  bool must_take_turns(const CircuitId& x, const CircuitId& y) const;

  // How many bytes of the key some device streams for every partition, rather than once for a job.
  // They come first in the host's copy.
  uint64_t streamed_for_each_partition(const CircuitId& id) const;

  // Makes the assignments, and starts the loads, evictions and copies that they call for.
  void arrange(std::span<const Demand> demands, bool may_grow_idle_copies, Clock::time_point now);
  bool is_on_a_device(const CircuitId& id) const;

  // Frees all that is held for the key, and returns how much. Throws if a task is using it.
  uint64_t evict(const CircuitId& id);

  std::vector<EngineStatus::KeyStatus> status() const;

 private:
  void assign(const Demand& demand, size_t devices_wanted);
  void vacate(size_t device);
  void start_idle_copy(const DeviceKeys::KeyFilter& is_in_demand);
  bool may_shrink_copy(const CircuitId& id) const;

  const DeviceHealth& health_;
  KeyShelf& shelf_;
  std::vector<DeviceKeys> devices_;
};

}  // namespace grotto

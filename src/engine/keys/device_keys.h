#pragma once

#include <list>
#include <set>

#include "engine/keys/key_pools.h"
#include "engine/keys/key_shelf.h"
#include "engine/status.h"

namespace grotto {

// Loads and unloads the keys of one device, and knows which tasks are using them. The KeyCache
// decides which keys the device should hold.
class DeviceKeys {
 public:
  using KeyFilter = std::function<bool(const CircuitId&)>;

  // What it would take to have a key here, from least to most.
  enum class Cost : uint8_t {
    nothing,
    a_load,
    an_eviction,
    uncertain,  // Another process holds memory that the key needs.
  };

  DeviceKeys(size_t device, const KeyPools& pools, const EngineSettings& settings, KeyShelf& shelf,
             HostLedger& ledger, Outbox& outbox);

  const std::optional<Error>& misfit(const CircuitId& id) const { return fit_of(id).misfit; }
  bool can_hold_both(const CircuitId& x, const CircuitId& y) const;
  Cost cost_of(const CircuitId& id) const;

  bool has(const CircuitId& id) const { return find(id) != nullptr; }
  bool is_loading() const;
  bool is_loading_beside_a_stream(const CircuitId& id) const;  // Both need the disk and the bus.
  bool is_ready(const CircuitId& id) const;
  uint64_t streamed_for_each_partition(const CircuitId& id) const;
  Span load_of(const CircuitId& id) const { return is_ready(id) ? find(id)->load : Span(); }
  bool is_using(const CircuitId& id) const;            // Loading it, or making sums with it.
  uint64_t bytes_kept_for(const CircuitId& id) const;  // Zero if the key is leaving anyway.

  // Null unless the key is ready and assigned. Sums may be started only with such a key.
  const LoadedKey* usable(const CircuitId& id) const;
  const Task& start_sum(const CircuitId& id, const JobTag& job, std::vector<size_t> partitions,
                        Task::Work work);

  // All the running tasks that have a key on this device.
  std::span<const Task* const> tasks() const { return tasks_; }

  // Whether a running task's key is to stay on the device, so that the task is worth finishing.
  bool keeps_key_of(const Task& task) const;

  // Call it for the most important key first. Returns false if the earlier ones leave too little
  // room. With `may_displace`, a key that has found the card full keeps all later keys off it.
  bool assign(const CircuitId& id, const JobTag& job, bool may_displace);
  bool is_assigned(const CircuitId& id) const;
  void clear_assignments();

  // These three start the tasks that the assignments call for.
  void move_keys(Service service, const KeyFilter& is_in_demand, Clock::time_point now);
  void copy_before_proving(const KeyFilter& may_shrink_copy, Clock::time_point now);
  bool start_idle_copy(const KeyFilter& is_in_demand);

  void task_ended(const Task& task, Clock::time_point now);

  // Unloads the key of this load as soon as no task is using it.
  void drop(LoadId load);
  void drop_idle_keys(const KeyFilter& may_go);  // Those that are not assigned and have no sums.

  void report(std::vector<EngineStatus::KeyStatus>& keys) const;

 private:
  struct Slot {
    enum class State : uint8_t { loading, awaiting_copy, copying, ready, unloading };

    CircuitId circuit;
    JobTag first_job;  // Only names the load, which goes on if that job is cancelled.
    std::shared_ptr<DeviceKey> key;
    Footprint footprint;  // An upper bound while it loads.
    Span load;            // It ends when the key is ready.
    Clock::time_point last_used;
    State state = State::loading;
    bool is_dropped = false;     // It will be unloaded, even if it is assigned again.
    bool is_in_the_way = false;  // It will be unloaded if its room is still needed when it is idle.
    bool has_saved_resident_bases = false;
  };

  // Records that a key did not fit in the memory that was really free, while jobs want that key.
  struct Shortage {
    bool wants_eviction;  // No other key has left the device since then.
    Clock::time_point next_try;
  };

  const Slot* find(const CircuitId& id) const;
  const CircuitFit::OnDevice& fit_of(const CircuitId& id) const {
    return shelf_.facts(id)->devices[device_];
  }
  const Footprint& need_of(const CircuitId& id) const;
  Footprint taken_from_pool_of(const CircuitId& id) const;
  bool fits_beside_loaded_keys(const CircuitId& id) const;
  TaskDetails details_of(const Slot& slot) const;

  void bring(const CircuitId& id, const JobTag& job, const KeyFilter& is_in_demand,
             Clock::time_point now);
  Slot* choose_victim(const CircuitId& id, bool from_any_pool, const KeyFilter& is_in_demand);
  void evict_for(const CircuitId& newcomer, Slot& victim);
  void load(const CircuitId& id, const JobTag& job, Clock::time_point now);
  bool grow_copy(const Slot& slot, CopyExtent extent, uint64_t wanted);
  void unload_when_idle(Slot& slot);
  void become_ready(Slot& slot, Clock::time_point now);
  void remove(const Slot& slot);

  size_t device_;
  KeyPools pools_;
  const EngineSettings& settings_;
  KeyShelf& shelf_;
  HostLedger& ledger_;
  Outbox& outbox_;

  std::list<Slot> slots_;
  std::vector<const Task*> tasks_;
  std::map<CircuitId, Shortage> shortages_;
  std::vector<std::pair<CircuitId, JobTag>> assigned_;
  bool is_closed_to_later_keys_ = false;
};

}  // namespace grotto

#pragma once

#include <list>
#include <set>

#include "engine/key_pools.h"
#include "engine/key_shelf.h"
#include "engine/status.h"

namespace grotto {

// The keys on one device, and their way on and off it. The KeyCache says which it should hold.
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

  // A key that sums may be started with.
  struct Usable {
    TaskId load;
    std::shared_ptr<DeviceKey> key;
    size_t batch_limit;
    size_t carousel_seats;
  };

  struct FinishedLoad {
    CircuitId circuit;
    Clock::duration time;
  };

  DeviceKeys(size_t device, const KeyPools& pools, const EngineSettings& settings, KeyShelf& shelf,
             HostLedger& ledger, Outbox& outbox);

  bool can_hold(const CircuitId& id) const;
  bool can_hold_both(const CircuitId& x, const CircuitId& y) const;
  Error explain_misfit(const CircuitId& id) const { return pools_.explain_misfit(id, need_of(id)); }
  Cost cost_of(const CircuitId& id) const;

  bool has(const CircuitId& id) const { return find(id) != nullptr; }
  bool is_loading() const;
  bool is_ready(const CircuitId& id) const;
  uint64_t streamed_for_each_partition(const CircuitId& id) const;
  std::optional<Usable> usable(const CircuitId& id) const;  // If it is ready and assigned.

  // Keys are assigned from the most important down. Returns false if there is no room left for it.
  // With `may_displace`, a key that finds the card short of memory keeps all later ones off it.
  bool assign(const CircuitId& id, const JobTag& job, bool may_displace);
  bool is_assigned(const CircuitId& id) const;
  void clear_assignments();

  // These three start the tasks that the assignments call for.
  void move_keys(Service service, const KeyFilter& is_in_demand, Clock::time_point now);
  void copy_before_proving(const KeyFilter& may_shrink_copy, Clock::time_point now);
  bool start_idle_copy(const KeyFilter& is_in_demand);

  void task_ended(Task& task, Clock::time_point now);
  std::vector<FinishedLoad> take_finished_loads() { return std::exchange(finished_loads_, {}); }

  // The key goes as soon as no task is using it. Returns the memory that this will free.
  uint64_t drop(const CircuitId& id);
  void drop_load(TaskId load);

  void report(std::vector<EngineStatus::KeyStatus>& keys) const;

 private:
  struct Slot {
    enum class State : uint8_t { loading, awaiting_copy, copying, ready, unloading };

    CircuitId circuit;
    TaskId load;
    JobTag first_job;  // The load goes on even if that job is cancelled, for the retry to find.
    std::shared_ptr<DeviceKey> key;
    Footprint footprint;  // An upper bound while it loads.
    Clock::time_point last_used;
    State state = State::loading;
    size_t batch_limit = 1;
    size_t carousel_seats = 0;
    bool is_dropped = false;
    bool has_saved_resident_bases = false;
  };

  // A key did not fit in the memory that was really free. This lasts while it is in demand.
  struct Shortage {
    bool wants_eviction;  // Nothing has left the device since.
    Clock::time_point next_try;
  };

  const Slot* find(const CircuitId& id) const;
  const Footprint& need_of(const CircuitId& id) const;
  Footprint taken_from_pool_of(const CircuitId& id) const;
  bool fits_beside_loaded_keys(const CircuitId& id) const;
  TaskDetails details_of(const Slot& slot) const;

  void bring(const CircuitId& id, const JobTag& job, const KeyFilter& is_in_demand,
             Clock::time_point now);
  Slot* choose_victim(const CircuitId& id, bool from_any_pool, const KeyFilter& is_in_demand);
  void evict_for(const CircuitId& newcomer, Slot& victim);
  void load(const CircuitId& id, const JobTag& job, Clock::time_point now);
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
  std::map<CircuitId, Shortage> shortages_;
  std::vector<std::pair<CircuitId, JobTag>> assigned_;
  bool is_closed_to_later_keys_ = false;
  std::vector<FinishedLoad> finished_loads_;
};

}  // namespace grotto

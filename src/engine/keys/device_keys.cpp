#include "engine/keys/device_keys.h"

#include "engine/devices/device_health.h"

namespace grotto {
namespace {

// A background copy starts only if there is room for this much, or for all that the copy lacks.
constexpr uint64_t kLeastWorthCopying = 256 * kMiB;

// While a key has jobs, its copy leaves this much of the budget free for their witnesses. Otherwise
// the copy would grow whenever a job ended, and shrink again for the next.
constexpr uint64_t kLeftForJobs = 2 * kGiB;

bool share_a_pool(const CircuitId& x, const CircuitId& y) {
  return policy_of(x.kind).pool == policy_of(y.kind).pool;
}

}  // namespace

DeviceKeys::DeviceKeys(size_t device, const KeyPools& pools, const EngineSettings& settings,
                       KeyShelf& shelf, HostLedger& ledger, Outbox& outbox)
    : device_(device),
      pools_(pools),
      settings_(settings),
      shelf_(shelf),
      ledger_(ledger),
      outbox_(outbox) {}

bool DeviceKeys::can_hold_both(const CircuitId& x, const CircuitId& y) const {
  return !share_a_pool(x, y) || fits(need_of(x) + need_of(y), pools_.capacity_for(x.kind));
}

DeviceKeys::Cost DeviceKeys::cost_of(const CircuitId& id) const {
  if (shortages_.contains(id) && !is_ready(id)) return Cost::uncertain;
  if (has(id) || is_assigned(id)) return Cost::nothing;
  return fits_beside_loaded_keys(id) ? Cost::a_load : Cost::an_eviction;
}

bool DeviceKeys::is_loading() const {
  return std::ranges::any_of(slots_,
                             [](const Slot& slot) { return slot.state < Slot::State::ready; });
}

bool DeviceKeys::is_loading_beside_a_stream(const CircuitId& id) const {
  const auto streams = [&](const Slot& slot) {
    return slot.circuit != id && slot.footprint.streamed_bytes > 0;
  };
  return has(id) && find(id)->state == Slot::State::loading && std::ranges::any_of(slots_, streams);
}

bool DeviceKeys::is_ready(const CircuitId& id) const {
  const Slot* slot = find(id);
  return slot != nullptr && slot->state == Slot::State::ready && !slot->is_dropped;
}

uint64_t DeviceKeys::streamed_for_each_partition(const CircuitId& id) const {
  return has(id) ? find(id)->footprint.streamed_for_each_partition : 0;
}

bool DeviceKeys::is_using(const CircuitId& id) const {
  return std::ranges::any_of(tasks_, [&](const Task* task) {
    return task->circuit == id && (task->is_sum() || task->is<work::Load>());
  });
}

uint64_t DeviceKeys::bytes_kept_for(const CircuitId& id) const {
  const Slot* slot = find(id);
  if (slot == nullptr || slot->is_dropped) return 0;
  return slot->footprint.on_device() + slot->footprint.host_bytes;
}

const LoadedKey* DeviceKeys::usable(const CircuitId& id) const {
  return is_ready(id) && is_assigned(id) ? find(id)->key->loaded.get() : nullptr;
}

const Task& DeviceKeys::start_sum(const CircuitId& id, const JobTag& job,
                                  std::vector<size_t> partitions, Task::Work work) {
  TaskDetails details = details_of(*find(id));
  details.job = job;
  details.partitions = std::move(partitions);
  details.has_seat =
      std::holds_alternative<work::SumWitnesses>(work) && usable(id)->carousel_seats() > 0;
  return *tasks_.emplace_back(&outbox_.launch(std::move(details), std::move(work)));
}

bool DeviceKeys::keeps_key_of(const Task& task) const {
  const Slot& slot = *find(task.circuit.value());
  return !slot.is_dropped && !slot.is_in_the_way;
}

bool DeviceKeys::assign(const CircuitId& id, const JobTag& job, bool may_displace) {
  if (!is_assigned(id)) {
    // A loaded key counts with its real size, and any other with the size that it would need.
    const auto claim_of = [&](const CircuitId& key) {
      return has(key) ? find(key)->footprint : need_of(key);
    };
    Footprint total = claim_of(id);
    for (const auto& [earlier, its_job] : assigned_) {
      if (share_a_pool(earlier, id)) total = total + claim_of(earlier);
    }
    if (is_closed_to_later_keys_ || !fits(total, pools_.capacity_for(id.kind))) return false;
    assigned_.emplace_back(id, job);
  }
  if (may_displace && shortages_.contains(id)) is_closed_to_later_keys_ = true;
  return true;
}

bool DeviceKeys::is_assigned(const CircuitId& id) const {
  return std::ranges::any_of(assigned_, [&](const auto& entry) { return entry.first == id; });
}

void DeviceKeys::clear_assignments() {
  assigned_.clear();
  is_closed_to_later_keys_ = false;
}

void DeviceKeys::move_keys(Service service, const KeyFilter& is_in_demand, Clock::time_point now) {
  std::erase_if(shortages_, [&](const auto& entry) { return !is_in_demand(entry.first); });
  for (Slot& slot : slots_) {
    const bool has_expired = settings_.idle_timeout && !is_assigned(slot.circuit) &&
                             slot.state == Slot::State::ready &&
                             now - slot.last_used >= *settings_.idle_timeout;
    // A crowded card is emptied, since our own keys may be using the memory that its test needs.
    const bool must_leave = service == Service::crowded || service == Service::out ||
                            (service == Service::stalled && slot.state != Slot::State::ready);
    slot.is_dropped |=
        has_expired || must_leave || !shelf_.is_open_as(slot.circuit, *slot.key->source);
    slot.is_in_the_way = false;
    if (slot.is_dropped && service != Service::stalled) unload_when_idle(slot);
  }
  if (service != Service::serving) return;

  // Each pool loads one key at a time, in the order that the keys were assigned.
  PerPool<bool> is_taken_up{};
  for (const auto& [id, job] : assigned_) {
    if (is_ready(id) || std::exchange(is_taken_up[policy_of(id.kind).pool], true)) continue;
    if (!has(id)) bring(id, job, is_in_demand, now);
  }
}

void DeviceKeys::bring(const CircuitId& id, const JobTag& job, const KeyFilter& is_in_demand,
                       Clock::time_point now) {
  const auto shortage = shortages_.find(id);
  const bool is_short = shortage != shortages_.end();
  const bool is_pool_full = !fits_beside_loaded_keys(id);
  if (is_pool_full || (is_short && shortage->second.wants_eviction)) {
    const bool from_any_pool = !is_pool_full && policy_of(id.kind).pool == KeyPool::reserved;
    Slot* victim = choose_victim(id, from_any_pool, is_in_demand);
    if (victim != nullptr) evict_for(id, *victim);
    if (victim != nullptr || is_pool_full) return;
  }
  if (!is_short || now >= shortage->second.next_try) load(id, job, now);
}

// Prefers a key that is leaving already, so that a second is evicted only if the first frees too
// little. Next come the keys that no job is waiting for, the least recently used first.
DeviceKeys::Slot* DeviceKeys::choose_victim(const CircuitId& id, bool from_any_pool,
                                            const KeyFilter& is_in_demand) {
  const auto claim_to_stay = [&](const Slot& slot) {
    return std::tuple(!slot.is_dropped, is_in_demand(slot.circuit), slot.last_used);
  };
  Slot* victim = nullptr;
  for (Slot& slot : slots_) {
    if (!from_any_pool && !share_a_pool(slot.circuit, id)) continue;
    if (is_assigned(slot.circuit) && !slot.is_dropped) continue;
    if (victim == nullptr || claim_to_stay(slot) < claim_to_stay(*victim)) victim = &slot;
  }
  return victim;
}

// When one sealing key evicts another, the victim's resident bases are first saved to its host
// copy, so that it can come back without reading its file. A PoSt has no time to wait for that.
void DeviceKeys::evict_for(const CircuitId& newcomer, Slot& victim) {
  const auto is_sealing = [](const CircuitId& id) {
    return policy_of(id.kind).copying == Copying::before_proving;
  };
  if (is_sealing(newcomer) && is_sealing(victim.circuit) && victim.state == Slot::State::ready &&
      !victim.is_dropped) {
    if (shelf_.is_copy_changing(victim.circuit)) return;
    if (!std::exchange(victim.has_saved_resident_bases, true) &&
        shelf_.may_grow_copy(victim.circuit, *victim.key->source)) {
      const uint64_t for_newcomer =
          left_after(fit_of(newcomer).footprint.streamed_bytes, shelf_.copy_bytes(newcomer));
      const uint64_t wanted = std::min(victim.key->loaded->bytes_not_copied(CopyExtent::resident),
                                       left_after(shelf_.room_for_copies(), for_newcomer));
      if (grow_copy(victim, CopyExtent::resident, wanted)) return;
    }
  }
  unload_when_idle(victim);
}

void DeviceKeys::load(const CircuitId& id, const JobTag& job, Clock::time_point now) {
  const std::shared_ptr<DeviceKey> key = shelf_.begin_load(id, now);
  if (!key) return;

  const Footprint others = taken_from_pool_of(id);
  Room room = pools_.room_for(id.kind, settings_);
  room.device_bytes -= others.device_bytes;
  Footprint most = fit_of(id).footprint;
  // A key that cannot have its best plan may take all that the other keys leave.
  if (!fits(others + most, pools_.capacity_for(id.kind))) {
    most.workspace_bytes = std::max(others.workspace_bytes, need_of(id).workspace_bytes);
    most.device_bytes = room.device_bytes - most.workspace_bytes;
  }
  key->host_memory = ledger_.record_loaded_key(most.host_bytes);

  slots_.push_back({id, job, key, most, {stage::kLoadKey, now}, now});
  tasks_.push_back(&outbox_.launch(details_of(slots_.back()), work::Load{room}));
}

bool DeviceKeys::grow_copy(const Slot& slot, CopyExtent extent, uint64_t wanted) {
  const Task* task = shelf_.grow_copy(details_of(slot), extent, wanted);
  if (task != nullptr) tasks_.push_back(task);
  return task != nullptr;
}

void DeviceKeys::unload_when_idle(Slot& slot) {
  slot.is_in_the_way = true;
  if (std::ranges::count(tasks_, slot.key, &Task::key) > 0) return;
  slot.state = Slot::State::unloading;
  slot.is_dropped = true;
  tasks_.push_back(&outbox_.launch(details_of(slot), work::Unload()));
}

void DeviceKeys::copy_before_proving(const KeyFilter& may_shrink_copy, Clock::time_point now) {
  for (Slot& slot : slots_) {
    if (slot.state != Slot::State::awaiting_copy || slot.is_dropped) continue;
    const uint64_t wanted = slot.key->loaded->bytes_not_copied(CopyExtent::streamed);
    if (wanted > 0 && shelf_.is_copy_changing(slot.circuit)) continue;
    if (wanted > 0 && shelf_.may_grow_copy(slot.circuit, *slot.key->source)) {
      const auto kept = [&](const CircuitId& id) { return may_shrink_copy(id) ? 0 : UINT64_MAX; };
      if (shelf_.take_room_from_copies(wanted, kept)) continue;
      if (grow_copy(slot, CopyExtent::streamed, wanted)) {
        slot.state = Slot::State::copying;
        continue;
      }
    }
    become_ready(slot, now);
  }
}

bool DeviceKeys::start_idle_copy(const KeyFilter& is_in_demand) {
  return std::ranges::any_of(slots_, [&](const Slot& slot) {
    const CircuitId& id = slot.circuit;
    const bool would_delay_a_proof =
        is_in_demand(id) && policy_of(id.kind).copying == Copying::when_idle;
    if (!is_ready(id) || slot.is_in_the_way || slot.footprint.streamed_bytes == 0 ||
        would_delay_a_proof || !shelf_.may_grow_copy(id, *slot.key->source))
      return false;
    const uint64_t wanted = slot.key->loaded->bytes_not_copied(CopyExtent::streamed);
    uint64_t room = shelf_.room_for_copies();
    if (is_in_demand(id)) {
      // The bases that every partition reads may use all the room, as later jobs leave them alone.
      const uint64_t pressing = left_after(streamed_for_each_partition(id), shelf_.copy_bytes(id));
      room = std::max(std::min(room, pressing), left_after(room, kLeftForJobs));
    }
    return room >= std::min(wanted, kLeastWorthCopying) &&
           grow_copy(slot, CopyExtent::streamed, std::min(wanted, room));
  });
}

void DeviceKeys::task_ended(const Task& task, Clock::time_point now) {
  std::erase(tasks_, &task);
  Slot& slot = *std::ranges::find(slots_, task.key, &Slot::key);
  if (task.failed_with(Cause::device_full))
    shortages_[slot.circuit] = {true, now + DeviceHealth::kPauseForMemory};
  // Reload the key after any error. A new load fits itself to the memory that is free, and replaces
  // any points that a fault has damaged.
  if (task.error) slot.is_dropped = true;
  if (task.is_sum()) slot.last_used = now;

  if (task.is<work::Unload>() || !slot.key->loaded) return remove(slot);
  if (task.is<work::Load>()) {
    slot.footprint = slot.key->loaded->footprint();
    slot.key->host_memory.shrink_to(slot.footprint.host_bytes);
    slot.state = Slot::State::awaiting_copy;
    if (policy_of(slot.circuit.kind).copying != Copying::before_proving) become_ready(slot, now);
  } else if (slot.state == Slot::State::copying) {
    become_ready(slot, now);
  }
}

void DeviceKeys::become_ready(Slot& slot, Clock::time_point now) {
  slot.state = Slot::State::ready;
  slot.last_used = slot.load.end = now;
  if (!slot.is_dropped)
    outbox_.tell(&Observer::stage_ended,
                 StageRecord{slot.first_job, slot.load, std::nullopt, device_});
}

void DeviceKeys::remove(const Slot& slot) {
  // Let the keys that found the card full try again at once. A load that itself found the card
  // full has freed nothing, so its removal does not count.
  for (auto& [id, shortage] : shortages_) {
    if (id != slot.circuit &&
        (slot.state == Slot::State::unloading || !shortages_.contains(slot.circuit)))
      shortage = {false, {}};
  }
  // Release the ledger's entry now, since the key's memory has been freed. The DeviceKey itself is
  // destroyed later, outside the lock, perhaps after the caller of `evict` has had its answer.
  slot.key->host_memory.shrink_to(0);
  outbox_.discard(slot.key);
  slots_.remove_if([&](const Slot& other) { return &other == &slot; });
}

void DeviceKeys::drop(LoadId load) {
  for (Slot& slot : slots_) slot.is_dropped |= slot.key->load == load;
}

void DeviceKeys::drop_idle_keys(const KeyFilter& may_go) {
  for (Slot& slot : slots_) {
    const auto sums_with_it = [&](const Task* task) {
      return task->is_sum() && task->key == slot.key;
    };
    slot.is_dropped |= !is_assigned(slot.circuit) && std::ranges::none_of(tasks_, sums_with_it) &&
                       may_go(slot.circuit);
  }
}

void DeviceKeys::report(std::vector<EngineStatus::KeyStatus>& keys) const {
  for (const Slot& slot : slots_) {
    std::set<std::pair<JobId, size_t>> users;
    for (const Task* task : tasks_) {
      if (task->is_sum() && task->key == slot.key) users.emplace(task->job.id, task->partitions[0]);
    }
    keys.push_back({slot.circuit, device_, slot.footprint, shelf_.copy_bytes(slot.circuit),
                    slot.state == Slot::State::ready, users.size(), slot.last_used,
                    slot.key->source->form, slot.state == Slot::State::unloading});
  }
}

const DeviceKeys::Slot* DeviceKeys::find(const CircuitId& id) const {
  const auto slot = std::ranges::find(slots_, id, &Slot::circuit);
  return slot == slots_.end() ? nullptr : &*slot;
}

// The room that this key may evict other keys to get.
const Footprint& DeviceKeys::need_of(const CircuitId& id) const {
  return policy_of(id.kind).evicts_to_stay_resident ? fit_of(id).footprint : fit_of(id).least;
}

Footprint DeviceKeys::taken_from_pool_of(const CircuitId& id) const {
  Footprint total;
  for (const Slot& slot : slots_) {
    if (share_a_pool(slot.circuit, id)) total = total + slot.footprint;
  }
  return total;
}

bool DeviceKeys::fits_beside_loaded_keys(const CircuitId& id) const {
  return fits(taken_from_pool_of(id) + need_of(id), pools_.capacity_for(id.kind));
}

TaskDetails DeviceKeys::details_of(const Slot& slot) const {
  return {.lane = policy_of(slot.circuit.kind).lane,
          .job = slot.first_job,
          .circuit = slot.circuit,
          .device = device_,
          .key = slot.key};
}

}  // namespace grotto

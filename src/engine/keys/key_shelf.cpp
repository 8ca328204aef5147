#include "engine/keys/key_shelf.h"

#include "engine/keys/key_choice.h"
#include "filecoin/reference_witness.h"

namespace grotto {

const KeyShelf::Entry& KeyShelf::entry_of(const CircuitId& id) const {
  static const Entry unknown{};
  const auto entry = entries_.find(id);
  return entry == entries_.end() ? unknown : entry->second;
}

const KeyShelf::Facts* KeyShelf::facts(const CircuitId& id) const {
  const std::optional<Facts>& facts = entry_of(id).facts;
  return facts ? &*facts : nullptr;
}

std::shared_ptr<DeviceKey> KeyShelf::begin_load(const CircuitId& id, Clock::time_point now) {
  Entry& entry = entries_[id];
  entry.last_loaded = now;
  if (!entry.source || entry.is_copy_suspect || entry.tasks.shrinks > 0) return nullptr;
  return std::make_shared<DeviceKey>(DeviceKey{++last_load_, entry.source});
}

void KeyShelf::open_if_closed(const CircuitId& id, const JobTag& job) {
  Entry& entry = entries_[id];
  if (entry.source || std::exchange(entry.tasks.is_opening, true)) return;
  outbox_.launch(
      {.lane = policy_of(id.kind).lane, .job = job, .circuit = id},
      work::OpenFiles{entry.facts ? entry.facts->circuit : nullptr, !entry.has_derived_key_failed});
}

void KeyShelf::task_ended(const Task& task) {
  if (!task.circuit) return;
  const CircuitId& id = *task.circuit;
  if (task.is<work::GrowCopy, work::ShrinkCopy>()) copy_task_ended(task);
  if (task.is<work::OpenFiles>()) {
    Entry& entry = entries_.at(id);
    entry.tasks.is_opening = false;
    if (task.error) return;
    const work::OpenFiles& result = task.as<work::OpenFiles>();
    entry.facts = {result.opened->circuit, result.fit.devices};
    entry.witness_size = result.fit.witness_bytes;
    entry.source = result.opened;
  }
  if (!task.key || !is_open_as(id, *task.key->source)) return;

  if (task.failed_with(Cause::bad_derived_key)) fall_back_to_plain_key(id, task.error->what());
  // Opening the files again finds one that has been mended, or a mount that has come back.
  if (task.failed_with(Cause::bad_key) || task.failed_with(Cause::unreadable_key) ||
      (task.is<work::Load>() && task.as<work::Load>().files_had_changed))
    close(id);
}

void KeyShelf::close(const CircuitId& id) {
  Entry& entry = entries_[id];
  entry.is_copy_suspect = false;
  entry.has_derived_key_failed = false;
  entry.outdated_after.reset();
  entry.tasks.is_growth_wanted = false;
  if (entry.source) shrink_copy(id, std::move(entry.source), 0);
}

void KeyShelf::disprove(const CircuitId& id) {
  Entry& entry = entries_[id];
  if (!entry.source || !has_fallback(entry.source->form)) return;
  entry.disproved = entry.source;
  fall_back_to_plain_key(id, entry.source->path + ": it gave the same wrong proof twice");
}

void KeyShelf::fall_back_to_plain_key(const CircuitId& id, std::string_view reason) {
  close(id);
  entries_[id].has_derived_key_failed = true;
  outbox_.tell(&Observer::warned, fallback_warning(id, reason));
}

std::vector<KeyShelf::InUse> KeyShelf::take_derivable_keys() {
  std::vector<InUse> keys;
  for (auto& [id, entry] : entries_) {
    if (has_derived_key(id.kind) && entry.source && !entry.outdated_after)
      keys.push_back({id, entry.source, std::move(entry.disproved)});
  }
  return keys;
}

void KeyShelf::mark_outdated(const CircuitId& id, JobId last_job) {
  entries_.at(id).outdated_after = last_job;
}

std::map<CircuitId, JobId> KeyShelf::outdated_keys() const {
  std::map<CircuitId, JobId> keys;
  for (const auto& [id, entry] : entries_) {
    if (entry.outdated_after) keys[id] = *entry.outdated_after;
  }
  return keys;
}

void KeyShelf::forget(const CircuitId& id) {
  close(id);
  Entry& entry = entries_[id];
  entry = {std::move(entry.facts), entry.witness_size, entry.tasks};
}

void KeyShelf::distrust_copy(const CircuitId& id, LoadId load) {
  Entry& entry = entries_[id];
  if (load <= entry.copy_trusted_after || copy_bytes(id) == 0) return;
  entry.is_copy_suspect = true;
  entry.copy_trusted_after = last_load_;
  entry.tasks.is_growth_wanted = false;
}

void KeyShelf::empty_suspect_copies() {
  for (auto& [id, entry] : entries_) {
    if (!entry.is_copy_suspect || is_copy_changing(id)) continue;
    entry.is_copy_suspect = false;
    shrink_copy(id, entry.source, 0);
  }
}

uint64_t KeyShelf::copy_bytes(const CircuitId& id) const {
  const Entry& entry = entry_of(id);
  return entry.source ? entry.source->copy_memory.bytes() : 0;
}

uint64_t KeyShelf::bytes_in_all_copies() const {
  uint64_t bytes = 0;
  for (const auto& [id, entry] : entries_) bytes += copy_bytes(id);
  return bytes;
}

// A growth that has been given up does not count: its card hangs, so it may never end.
bool KeyShelf::is_copy_changing(const CircuitId& id) const {
  const Tasks& tasks = entry_of(id).tasks;
  return tasks.shrinks > 0 || (tasks.growth != nullptr && !tasks.growth->is_given_up);
}

bool KeyShelf::is_any_copy_task_running() const {
  return std::ranges::any_of(entries_,
                             [](const auto& entry) { return entry.second.tasks.change_copy(); });
}

// A copy grows by one task at a time, so that no two tasks fill the same gap.
bool KeyShelf::may_grow_copy(const CircuitId& id, const OpenKey& source) const {
  const Entry& entry = entry_of(id);
  return is_open_as(id, source) && !entry.is_copy_suspect && !entry.has_copying_failed &&
         policy_of(id.kind).copying != Copying::never && !entry.tasks.change_copy();
}

bool KeyShelf::take_room_from_copies(uint64_t wanted,
                                     const std::function<uint64_t(const CircuitId&)>& kept) {
  const uint64_t lacking = left_after(wanted, room_for_copies());
  if (lacking == 0) return false;
  if (std::ranges::any_of(entries_,
                          [](const auto& entry) { return entry.second.tasks.shrinks > 0; }))
    return true;

  std::optional<CircuitId> oldest;
  for (auto& [id, entry] : entries_) {
    if (copy_bytes(id) <= kept(id)) continue;
    if (entry.tasks.growth != nullptr) {
      entry.tasks.is_growth_wanted = false;
      if (is_copy_changing(id)) return true;
    } else if (!oldest || entry.last_loaded < entry_of(*oldest).last_loaded) {
      oldest = id;
    }
  }
  if (!oldest) return false;
  shrink_copy(*oldest, entry_of(*oldest).source,
              std::max(kept(*oldest), left_after(copy_bytes(*oldest), lacking)));
  return true;
}

const Task* KeyShelf::grow_copy(TaskDetails details, CopyExtent extent, uint64_t wanted) {
  Reservation granted = ledger_.reserve_copy(wanted);
  const uint64_t bytes = granted.bytes();
  if (bytes == 0) return nullptr;
  Entry& entry = entries_.at(details.circuit.value());
  entry.source->copy_memory.merge(std::move(granted));
  entry.tasks.is_growth_wanted = true;
  return entry.tasks.growth = &outbox_.launch(std::move(details), work::GrowCopy{extent, bytes});
}

void KeyShelf::copy_task_ended(const Task& task) {
  const CircuitId& id = task.circuit.value();
  Entry& entry = entries_.at(id);
  const bool has_grown = task.is<work::GrowCopy>();
  if (has_grown) entry.tasks.growth = nullptr;
  if (!has_grown) --entry.tasks.shrinks;
  OpenKey& source = has_grown ? *task.key->source : *task.as<work::ShrinkCopy>().source;
  if (!entry.tasks.change_copy()) source.copy_memory.shrink_to(source.copy.size_in_bytes());

  if (!has_grown) return;
  // If the key was closed while its copy grew, empty the copy again: a piece may have come late.
  if (!is_open_as(id, source)) return shrink_copy(id, task.key->source, 0);

  const work::GrowCopy& result = task.as<work::GrowCopy>();
  if (!result.warning) return;
  // If the host refused some memory, give up growing this copy, since it would only refuse again.
  entry.has_copying_failed = task.key->loaded->bytes_not_copied(result.extent) > 0;
  if (!std::exchange(entry.has_warned, true)) {
    outbox_.tell(&Observer::warned,
                 fmt::format("the host's copy of the {} key: {}", id.name(), *result.warning));
  }
}

void KeyShelf::shrink_copy(const CircuitId& id, std::shared_ptr<OpenKey> source,
                           uint64_t bytes_to_keep) {
  ++entries_.at(id).tasks.shrinks;
  outbox_.launch({.circuit = id}, work::ShrinkCopy{std::move(source), bytes_to_keep});
}

}  // namespace grotto

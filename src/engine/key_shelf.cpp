#include "engine/key_shelf.h"

#include "engine/key_choice.h"
#include "filecoin/reference_witness.h"

namespace grotto {
namespace {

auto changes_copy_of(const CircuitId& id) {
  return [id](const Task& task) {
    return task.is<work::GrowCopy, work::ShrinkCopy>() && task.circuit == id;
  };
}

}  // namespace

const KeyShelf::Facts* KeyShelf::facts(const CircuitId& id) const {
  const auto entry = entries_.find(id);
  return entry != entries_.end() && entry->second.facts ? &*entry->second.facts : nullptr;
}

std::shared_ptr<OpenKey> KeyShelf::source_for_load(const CircuitId& id, Clock::time_point now) {
  Entry& entry = entries_[id];
  entry.last_loaded = now;
  const auto is_emptying = [&](Task& task) {
    return task.is<work::ShrinkCopy>() && task.circuit == id;
  };
  return entry.is_copy_suspect || outbox_.is_running(is_emptying) ? nullptr : entry.source;
}

void KeyShelf::open_if_closed(const CircuitId& id, const JobTag& job) {
  const Entry& entry = entries_[id];
  const auto is_opening = [&](const Task& task) {
    return task.is<work::OpenFiles>() && task.circuit == id;
  };
  if (entry.source || outbox_.is_running(is_opening)) return;
  outbox_.launch(
      {.lane = policy_of(id.kind).lane, .job = job, .circuit = id},
      work::OpenFiles{entry.facts ? entry.facts->circuit : nullptr, !entry.has_derived_key_failed});
}

void KeyShelf::opened(Task& task) {
  if (!task.succeeded()) return;
  const work::OpenFiles& result = task.as<work::OpenFiles>();
  Entry& entry = entries_[task.circuit.value()];
  entry.facts = {result.opened->circuit, result.sizes, result.witness_bytes};
  entry.source = result.opened;
}

const OpenKey* KeyShelf::source(const CircuitId& id) const {
  const auto entry = entries_.find(id);
  return entry == entries_.end() ? nullptr : entry->second.source.get();
}

void KeyShelf::close(const CircuitId& id) {
  Entry& entry = entries_[id];
  entry.is_copy_suspect = false;
  entry.has_derived_key_failed = false;
  entry.outdated_after.reset();
  if (!entry.source) return;
  stop_growing_copy(id);
  shrink_copy(id, std::move(entry.source), 0);
}

void KeyShelf::give_up_derived_key(const CircuitId& id, std::string_view reason) {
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
  entry = {.facts = std::move(entry.facts)};
}

void KeyShelf::distrust_copy(const CircuitId& id, TaskId load) {
  Entry& entry = entries_[id];
  if (load <= entry.copy_trusted_after || copy_bytes(id) == 0) return;
  entry.is_copy_suspect = true;
  entry.copy_trusted_after = outbox_.last_id();
  stop_growing_copy(id);
}

void KeyShelf::empty_suspect_copies() {
  for (auto& [id, entry] : entries_) {
    if (!entry.is_copy_suspect || is_copy_changing(id)) continue;
    entry.is_copy_suspect = false;
    shrink_copy(id, entry.source, 0);
  }
}

uint64_t KeyShelf::copy_bytes(const CircuitId& id) const {
  const auto entry = entries_.find(id);
  return entry != entries_.end() && entry->second.source ? entry->second.source->copy_memory.bytes()
                                                         : 0;
}

// A task on a card that hangs may never end, so nothing waits for it.
bool KeyShelf::is_copy_changing(const CircuitId& id) const {
  return outbox_.is_running(
      [&](const Task& task) { return changes_copy_of(id)(task) && !task.is_given_up; });
}

// One task at a time changes a copy, so no two fill the same gap.
bool KeyShelf::may_grow_copy(const CircuitId& id, const OpenKey& source) const {
  if (!is_open_as(id, source)) return false;
  const Entry& entry = entries_.at(id);
  return !entry.is_copy_suspect && !entry.has_copying_failed &&
         policy_of(id.kind).copying != Copying::never && !outbox_.is_running(changes_copy_of(id));
}

bool KeyShelf::take_room_from_copies(uint64_t wanted,
                                     const std::function<uint64_t(const CircuitId&)>& kept) {
  const uint64_t lacking = left_after(wanted, room_for_copies());
  if (lacking == 0) return false;
  if (outbox_.is_running([](const Task& task) { return task.is<work::ShrinkCopy>(); })) return true;

  const std::pair<const CircuitId, Entry>* oldest = nullptr;
  for (const auto& candidate : entries_) {
    if (copy_bytes(candidate.first) <= kept(candidate.first)) continue;
    if (outbox_.is_running(changes_copy_of(candidate.first))) {
      stop_growing_copy(candidate.first);
      if (is_copy_changing(candidate.first)) return true;
    } else if (oldest == nullptr || candidate.second.last_loaded < oldest->second.last_loaded) {
      oldest = &candidate;
    }
  }
  if (oldest == nullptr) return false;
  shrink_copy(oldest->first, oldest->second.source,
              std::max(kept(oldest->first), left_after(copy_bytes(oldest->first), lacking)));
  return true;
}

bool KeyShelf::grow_copy(TaskDetails details, CopyExtent extent, uint64_t wanted) {
  Reservation granted = ledger_.reserve_copy(wanted);
  const uint64_t bytes = granted.bytes();
  if (bytes == 0) return false;
  details.key->source->copy_memory.merge(std::move(granted));
  outbox_.launch(std::move(details), work::GrowCopy{extent, bytes});
  return true;
}

void KeyShelf::copy_task_ended(Task& task) {
  const CircuitId& id = task.circuit.value();
  OpenKey& source = task.key ? *task.key->source : *task.as<work::ShrinkCopy>().source;
  if (!outbox_.is_running(changes_copy_of(id)))
    source.copy_memory.shrink_to(source.copy.size_in_bytes());

  if (!task.is<work::GrowCopy>()) return;
  // The key was closed while its copy grew, and the last piece may have come after the emptying.
  if (!is_open_as(id, source)) return shrink_copy(id, task.key->source, 0);

  Entry& entry = entries_.at(id);
  const work::GrowCopy& result = task.as<work::GrowCopy>();
  if (!result.warning) return;
  // Trying again for memory that the host has just refused would only repeat the refusal.
  entry.has_copying_failed = task.key->loaded->bytes_not_copied(result.extent) > 0;
  if (!std::exchange(entry.has_warned, true)) {
    outbox_.tell(&Observer::warned,
                 fmt::format("the host's copy of the {} key: {}", id.name(), *result.warning));
  }
}

void KeyShelf::shrink_copy(const CircuitId& id, std::shared_ptr<OpenKey> source,
                           uint64_t bytes_to_keep) {
  outbox_.launch({.circuit = id}, work::ShrinkCopy{std::move(source), bytes_to_keep});
}

void KeyShelf::stop_growing_copy(const CircuitId& id) {
  for (const SharedTask& task : outbox_.running()) {
    if (changes_copy_of(id)(*task)) task->must_stop = true;
  }
}

}  // namespace grotto

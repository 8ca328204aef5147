#pragma once

#include <map>

#include "engine/tasks/outbox.h"

namespace grotto {

// The host's side of each key: its compiled circuit, its open files and the copy of its bases. All
// three outlive the key's loads on the devices.
class KeyShelf {
 public:
  // What is known of a key once its files have been opened.
  struct Facts {
    std::shared_ptr<const Held<Circuit>> circuit;
    std::vector<CircuitFit::OnDevice> devices;
  };

  // An open key of a kind that can have a derived form.
  struct InUse {
    CircuitId id;
    std::shared_ptr<const OpenKey> source;
    std::shared_ptr<const OpenKey> disproved;  // A derived form that gave wrong proofs, if any.
  };

  KeyShelf(HostLedger& ledger, Outbox& outbox) : ledger_(ledger), outbox_(outbox) {}

  const Facts* facts(const CircuitId& id) const;  // Null until the key has first been opened.

  // The size of one partition's witness. It is known once the key has been opened or examined.
  std::optional<uint64_t> witness_size(const CircuitId& id) const {
    return entry_of(id).witness_size;
  }
  void note_witness_size(const CircuitId& id, uint64_t size) { entries_[id].witness_size = size; }

  // Null while the files are closed, or the copy is suspect or shrinking.
  std::shared_ptr<DeviceKey> begin_load(const CircuitId& id, Clock::time_point now);

  void open_if_closed(const CircuitId& id, const JobTag& job);
  bool is_opening(const CircuitId& id) const { return entry_of(id).tasks.is_opening; }
  bool is_open_as(const CircuitId& id, const OpenKey& key) const {
    return entry_of(id).source.get() == &key;
  }

  // Call it for every task that ends. If the task found a key's files at fault, they are closed.
  void task_ended(const Task& task);

  // Drops the copy, and has the files opened again when they are next needed. The devices unload
  // a key whose files are closed.
  void close(const CircuitId& id);

  // Closes the key and forgets its past faults. Its compiled circuit and its sizes stay.
  void forget(const CircuitId& id);

  // The open form reads soundly but gives wrong proofs. If derived, it gives way to the plain.
  void disprove(const CircuitId& id);

  // The open keys for the DerivedKeyScout to look at, which are those not already outdated. Each
  // disproved form is handed over only once.
  std::vector<InUse> take_derivable_keys();

  // An outdated key has a better form on disk. It is reopened after the jobs up to `last_job`.
  void mark_outdated(const CircuitId& id, JobId last_job);
  std::map<CircuitId, JobId> outdated_keys() const;

  // A proof made with this load was wrong, and the copy that it read may be why.
  void distrust_copy(const CircuitId& id, LoadId load);
  void empty_suspect_copies();

  uint64_t copy_bytes(const CircuitId& id) const;
  uint64_t bytes_in_all_copies() const;
  bool is_copy_changing(const CircuitId& id) const;
  bool is_any_copy_task_running() const;
  bool may_grow_copy(const CircuitId& id, const OpenKey& source) const;
  uint64_t room_for_copies() const { return ledger_.room_for_copies(); }

  // Shrinks the least recently used copy that has more than `kept` says it must keep, towards
  // leaving `wanted` bytes free. Returns whether there is any such shrinking to wait for.
  bool take_room_from_copies(uint64_t wanted,
                             const std::function<uint64_t(const CircuitId&)>& kept);

  // Starts a task that adds up to `wanted` bytes to the copy. Returns null if there is no room.
  const Task* grow_copy(TaskDetails details, CopyExtent extent, uint64_t wanted);
  bool wants_growth(const CircuitId& id) const { return entry_of(id).tasks.is_growth_wanted; }

 private:
  // The running tasks that the shelf has started for one key.
  struct Tasks {
    bool is_opening = false;
    size_t shrinks = 0;
    const Task* growth = nullptr;
    bool is_growth_wanted = false;

    bool change_copy() const { return shrinks > 0 || growth != nullptr; }
  };

  struct Entry {
    std::optional<Facts> facts;
    std::optional<uint64_t> witness_size;
    Tasks tasks;
    std::shared_ptr<OpenKey> source;
    Clock::time_point last_loaded;
    bool is_copy_suspect = false;
    LoadId copy_trusted_after = 0;  // Earlier loads read a copy that has since been emptied.
    bool has_copying_failed = false;
    bool has_warned = false;
    bool has_derived_key_failed = false;
    std::shared_ptr<const OpenKey> disproved;
    std::optional<JobId> outdated_after;
  };

  const Entry& entry_of(const CircuitId& id) const;
  void copy_task_ended(const Task& task);
  void fall_back_to_plain_key(const CircuitId& id, std::string_view reason);
  void shrink_copy(const CircuitId& id, std::shared_ptr<OpenKey> source, uint64_t bytes_to_keep);

  HostLedger& ledger_;
  Outbox& outbox_;
  std::map<CircuitId, Entry> entries_;
  LoadId last_load_ = 0;
};

}  // namespace grotto

#pragma once

#include "engine/status.h"
#include "engine/tasks/task.h"

namespace grotto {

// Where some sums were made: on which device, and with which load of its key.
struct Source {
  size_t device = 0;
  LoadId load = 0;
  KeyForm form = KeyForm::plain;

  auto operator<=>(const Source&) const = default;
};

// The two pieces of a partition's work that a device does. Each is a task of its own.
enum class Half : uint8_t { witness_sums, quotient };

// One partition of a job, from its witness to its proof.
class PartitionWork {
 public:
  // How long a device was busy with the partition. A batch's time counts for its first member.
  struct DeviceTime {
    size_t device;
    Clock::time_point picked_up;
    Span span;
    uint64_t bus_bytes;
  };

  PartitionState state() const;
  EngineStatus::PartitionStatus status() const;

  void reserve_witness(Reservation memory);
  std::shared_ptr<Held<Witness>> start_witness();
  void finish_witness() { phase_ = PartitionState::ready; }
  SharedWitness witness() const { return {witness_, &witness_->value.value()}; }

  bool is_waiting_for(Half half) const;
  bool has_started(Half half) const { return halves_[half].progress != Progress::waiting; }

  // The device that has this partition's witness sums, unless they are in a batch. The quotient
  // goes there too: the witness is on that card already, and a wrong proof then has one suspect.
  std::optional<size_t> preferred_device() const;

  // A partition whose proof was rejected joins no batch, so that one card makes all of its retry.
  bool may_share_batch() const { return rejected_.empty(); }

  void start(Half half, const Task& task, bool leads_task, Clock::time_point now);
  void finish(Half half, const Task& task, size_t member);  // Of the task's batch.
  void restart(Half half) { halves_[half].progress = Progress::waiting; }

  // Returns whether this used up an attempt. One fault often fails both halves, and counts once.
  bool count_failure(Half half);
  size_t attempts_used() const;

  bool has_all_sums() const;
  std::vector<DeviceTime> device_times() const;  // One for each device that had a half.
  const Source& source_of(Half half) const { return halves_[half].source; }

  const KeySums& start_verifying();

  // Whether its sums are those of a proof that has been rejected before.
  bool repeats_a_rejected_proof() const;

  // Each returns the sources that the verdict proves to have given wrong sums.
  std::vector<Source> reject();
  std::vector<Source> accept(Bytes proof);

  // The witness is kept until the proof has verified, in case it has to be made again.
  std::shared_ptr<const void> release_witness() { return std::move(witness_); }
  const Bytes& proof() const { return proof_; }

 private:
  enum class Progress : uint8_t { waiting, running, done };

  struct HalfWork {
    Progress progress = Progress::waiting;
    Source source;
    bool leads_task = false;
    bool is_alone = false;
    size_t failures = 0;
    std::optional<DeviceTime> time;
  };

  struct Rejected {
    KeySums sums;
    Source of_witness_sums;
    Source of_quotient;
  };

  bool is_on_device(Half half) const;
  std::vector<Source> contradicted_sources() const;

  PartitionState phase_ = PartitionState::pending;  // It stays `ready` while the halves are made.
  std::shared_ptr<Held<Witness>> witness_;
  Per<Half, HalfWork, 2> halves_;
  Clock::time_point dispatched_;
  KeySums sums_;
  std::vector<Rejected> rejected_;
  Bytes proof_;
};

}  // namespace grotto

// The engine's picture of its jobs and devices. The scheduler owns it, under the engine's lock. A
// running task alone touches the fields marked as its output, and the scheduler reads them only
// after the task is over.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <set>

#include "engine/budget.h"
#include "engine/observer.h"
#include "filecoin/statement.h"
#include "groth16/backend.h"

namespace grotto {

// What a key takes on one device.
struct KeySizes {
  Footprint best;  // With its pool to itself.
  Footprint least;
};

struct CompiledCircuit {
  CircuitId id;
  Circuit circuit;
  uint64_t size_in_bytes;
  std::vector<KeySizes> key_sizes;  // On each device.

  // What is worth evicting other keys for. WindowPoSt is rare and sealing is constant, so its key
  // streams in whatever room is left.
  const Footprint& need(size_t device) const {
    return id.kind == ProofKind::wpost ? key_sizes[device].least : key_sizes[device].best;
  }
};

enum class PartitionState : uint8_t {
  pending,
  synthesizing,
  ready,
  evaluating,
  evaluated,
  verifying,
  done
};

struct PartitionWork {
  // Its witness's sums may be made in a batch, by the evaluation of another partition.
  enum class Batching : uint8_t { waiting, running, done };

  PartitionState state = PartitionState::pending;
  Batching batching = Batching::waiting;
  size_t attempts = 0;
  size_t device = 0;  // Of the latest attempt.
  size_t batch_device = 0;
  Clock::time_point dispatched;

  // Outputs. The witness is kept until the proof has verified, in case it has to be tried again.
  std::unique_ptr<Witness> witness;
  KeySums sums;
  Bytes proof;
};

// A request to prove, or one to have a key loaded on every device, which has no partitions.
struct Job {
  enum class State : uint8_t {
    queued,
    preparing,  // Being decoded, and its circuit compiled if this is its first use.
    prepared,
    started,   // Memory for all its witnesses is reserved.
    answered,  // It stays only until its running tasks end.
  };

  JobTag tag;
  Priority priority = Priority::normal;
  std::optional<CircuitId> preload;
  Clock::time_point arrival = Clock::now();

  State state = State::queued;
  uint64_t queue_bytes = 0;
  uint64_t working_bytes = 0;
  size_t running_tasks = 0;
  size_t failed_loads = 0;
  bool has_waited_for_device_memory = false;
  std::set<size_t> failed_devices;  // Avoided while there is any other.
  std::vector<PartitionWork> partitions;
  std::shared_ptr<const VerifyingKey> verifying_key;  // One for all the partitions.
  Timings timings;
  std::promise<Outcome> outcome;

  // Input and outputs of preparing.
  Request request;
  std::optional<Statement> statement;
  const CompiledCircuit* circuit = nullptr;

  Lane lane() const { return lane_of(tag.kind); }

  size_t count_before(PartitionState limit) const {
    return std::ranges::count_if(partitions,
                                 [&](const PartitionWork& work) { return work.state < limit; });
  }
};

struct KeySlot {
  enum class State : uint8_t { loading, ready, unloading };

  const CompiledCircuit* circuit = nullptr;
  JobTag first_job;  // Its load goes on even if that job is cancelled, for the retry to find.
  State state = State::loading;
  Room room;
  Footprint footprint;       // An upper bound while it loads.
  bool is_unwanted = false;  // It goes as soon as no partition is on it.
  size_t users = 0;          // Partitions on the device.
  Clock::time_point last_used = Clock::now();
  std::atomic<bool> is_abandoned = false;   // Tells its load to stop.
  std::atomic<bool> must_give_way = false;  // Tells its evaluations to.

  // Outputs of loading.
  std::unique_ptr<LoadedKey> key;
  std::shared_ptr<const VerifyingKey> verifying_key;
};

struct Device {
  size_t index = 0;
  KeyPools pools;
  std::list<KeySlot> keys;
  PerLane<size_t> evaluating{};
  PerLane<bool> is_moving_key{};
  PerLane<bool> lacks_free_memory{};  // Its last load found less than the pools allow.

  KeySlot* find(const CompiledCircuit* circuit) {
    const auto slot = std::ranges::find(keys, circuit, &KeySlot::circuit);
    return slot == keys.end() ? nullptr : &*slot;
  }

  const Footprint& capacity_for(const CompiledCircuit& circuit) const {
    return pools.capacity_for(circuit.id.kind);
  }
};

struct BatchMember {
  std::shared_ptr<Job> job;
  size_t partition;

  PartitionWork& work() const { return job->partitions[partition]; }
};

// One piece of work for one thread.
struct Task {
  enum class Kind : uint8_t { prepare, synthesize, load, unload, evaluate, verify };

  Kind kind;
  Lane lane;
  std::shared_ptr<Job> job;  // Null for a load or an unload.
  size_t partition = 0;
  size_t device = 0;
  KeySlot* key = nullptr;
  std::vector<BatchMember> batch;     // For an evaluation.
  bool is_on_callers_thread = false;  // So it takes up none of its lane's.
};

struct TaskResult {
  Clock::duration elapsed{};  // For an evaluation, on the device.
  std::optional<Error> error;

  // Errors that are nobody's fault.
  bool gave_way = false;
  bool lacked_memory = false;  // On the device.
};

}  // namespace grotto

// The engine's picture of its jobs and devices. The scheduler owns it, under the engine's lock. A
// running task alone touches the fields marked as its output, and the scheduler reads them only
// after the task is over.
#pragma once

#include <atomic>
#include <list>
#include <map>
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

// Where some sums were made: on which device, and with which load of its key.
struct Source {
  size_t device = 0;
  uint64_t load = 0;

  auto operator<=>(const Source&) const = default;
};

// The makings of a proof that failed its check.
struct RejectedSums {
  KeySums sums;
  Source quotient_source;
  Source batch_source;
};

struct PartitionWork {
  // Its witness's sums may be made in a batch, by the evaluation of another partition.
  enum class Batching : uint8_t { waiting, running, done };

  PartitionState state = PartitionState::pending;
  Batching batching = Batching::waiting;
  size_t attempts = 0;
  Source quotient_source;  // Of the latest attempt.
  Source batch_source;
  Clock::time_point dispatched;
  KeySums sums;
  std::vector<RejectedSums> rejected;

  // Outputs. The witness is kept until the proof has verified, in case it has to be tried again.
  std::shared_ptr<const Witness> witness;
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
  uint64_t load = 0;  // Unique among all slots.
  JobTag first_job;   // Its load goes on even if that job is cancelled, for the retry to find.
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

// When a device last showed progress on the work that shares one workspace.
using Pulse = std::atomic<Clock::time_point>;

// A task has its own hold on a witness, since one that stalls may outlast the partition.
struct BatchMember {
  std::shared_ptr<Job> job;
  size_t partition;
  std::shared_ptr<const Witness> witness = work().witness;

  PartitionWork& work() const { return job->partitions[partition]; }
};

// One piece of work for one thread.
struct Task {
  enum class Kind : uint8_t { prepare, synthesize, verify, check, load, unload, evaluate };

  Kind kind;
  Lane lane;
  std::shared_ptr<Job> job;  // Null for a check, a load or an unload.
  size_t partition = 0;

  // For a task on a device.
  size_t device = 0;
  KeySlot* key = nullptr;  // Null for a check.
  uint64_t number = 0;
  Pulse* pulse = nullptr;

  // For an evaluation.
  std::shared_ptr<const Witness> witness;
  std::vector<BatchMember> batch;

  bool is_on_device() const { return kind >= Kind::check; }
  size_t pool() const {
    return KeyPools::pool_of(key != nullptr ? key->circuit->id.kind : ProofKind::winning);
  }
};

struct TaskResult {
  Clock::duration elapsed{};  // For an evaluation, on the device.
  Evaluation evaluation;
  std::optional<Error> error;
  bool was_wrong = false;  // The error is a check's wrong answer.

  // Errors that are nobody's fault.
  bool gave_way = false;
  bool lacked_memory = false;  // On the device.
};

struct RunningTask {
  Task task;
  bool is_given_up = false;  // It stalled, and its jobs have gone on without it.
};

struct Device {
  size_t index = 0;
  DeviceStatus status;
  KeyPools pools;
  std::list<KeySlot> keys;
  std::list<RunningTask> tasks;
  std::array<Pulse, KeyPools::kCount> pulses;
  PerLane<bool> lacks_free_memory{};  // Its last load found less than the pools allow.
  bool has_served = false;
  std::map<uint64_t, Clock::time_point> convictions;  // The loads that gave wrong results.

  KeySlot* find(const CompiledCircuit* circuit) {
    const auto slot = std::ranges::find(keys, circuit, &KeySlot::circuit);
    return slot == keys.end() ? nullptr : &*slot;
  }

  const Footprint& capacity_for(const CompiledCircuit& circuit) const {
    return pools.capacity_for(circuit.id.kind);
  }

  bool can_hold(const CompiledCircuit& circuit) const {
    return fits(circuit.need(index), capacity_for(circuit));
  }

  size_t count_tasks(Task::Kind kind, Lane lane) const {
    return std::ranges::count_if(tasks, [&](const RunningTask& running) {
      return running.task.kind == kind && running.task.lane == lane;
    });
  }

  size_t evaluating(Lane lane) const { return count_tasks(Task::Kind::evaluate, lane); }

  bool is_moving_key(Lane lane) const {
    return count_tasks(Task::Kind::load, lane) + count_tasks(Task::Kind::unload, lane) > 0;
  }
};

}  // namespace grotto

#pragma once

#include <list>
#include <set>

#include "engine/jobs/partition_work.h"
#include "engine/tasks/outbox.h"

namespace grotto {

// A request to prove, or one to have a key loaded on every device, which has no partitions.
class Job {
 public:
  enum class Stage : uint8_t {
    queued,
    decoding,
    decoded,
    reserved,  // It has the memory for all its witnesses, and waits for its circuit.
    started,
  };

  Job(JobTag tag, Priority priority, Clock::time_point arrival, OnAnswer on_answer)
      : tag_(std::move(tag)),
        priority_(priority),
        arrival_(arrival),
        answer_{.on_answer = std::move(on_answer)} {}

  const JobTag& tag() const { return tag_; }
  const KindPolicy& policy() const { return policy_of(tag_.kind); }
  Stage stage() const { return stage_; }
  bool is_preload() const { return statement_ == nullptr; }
  const std::optional<CircuitId>& circuit() const { return circuit_; }  // Known once decoded.
  const Request& request() const { return request_; }
  std::shared_ptr<const Held<Statement>> statement() const { return statement_; }

  work::Decode start_decoding(Reservation scratch);
  void reserve(Reservation for_witnesses);
  void start(Clock::time_point now);
  StageRecord time_in_queue() const;  // Once it has started or been answered.

  std::span<PartitionWork> partitions() { return partitions_; }
  std::span<const PartitionWork> partitions() const { return partitions_; }
  size_t count_partitions(const auto& matches) const {
    return std::ranges::count_if(partitions_, matches);
  }
  size_t partitions_left() const;
  bool has_all_witnesses() const;
  bool has_reached_a_device() const { return verifying_key_ != nullptr; }

  // All its partitions are held to the first key that it meets, even if the file is then replaced.
  void use_key(const OpenKey& key);
  void note_card(const std::string& label) { cards_.insert(label); }
  const std::shared_ptr<const VerifyingKey>& verifying_key() const { return verifying_key_; }

  // The devices that it has failed on. It avoids them while it has any other.
  const std::set<size_t>& avoided_devices() const { return avoided_devices_; }
  void avoid(size_t device) { avoided_devices_.insert(device); }
  void stop_avoiding() { avoided_devices_.clear(); }

  size_t count_failed_load() { return ++failed_loads_; }
  bool is_first_wait_for_memory() { return !std::exchange(has_waited_for_memory_, true); }

  // A load of the job's key counts only if it ended after the job left the queue.
  void note_load(const Span& load);
  void add_synthesis_time(Clock::duration time) { timings_.synthesis += time; }
  void add_device_time(Clock::duration time) { timings_.device += time; }

 private:
  friend class JobQueue;

  std::pair<Lane, Priority> rank() const { return {policy().lane, priority_}; }

  JobTag tag_;
  Priority priority_;
  Clock::time_point arrival_;
  Answer answer_;
  Timings timings_;

  Stage stage_ = Stage::queued;
  Request request_;
  std::shared_ptr<Held<Statement>> statement_;
  std::optional<CircuitId> circuit_;
  std::vector<PartitionWork> partitions_;
  std::shared_ptr<const VerifyingKey> verifying_key_;
  KeyForm key_form_ = KeyForm::plain;
  std::set<std::string> cards_;

  uint64_t round_ = 0;  // Each miner has one job in each round of a lane and priority.
  std::set<size_t> avoided_devices_;
  size_t failed_loads_ = 0;
  size_t times_overtaken_ = 0;
  bool has_waited_for_memory_ = false;
};

using SharedJob = std::shared_ptr<Job>;

// The jobs that have yet to be answered, in the order that they are served: by lane, then by
// priority, then with the miners taking turns, and then by age. Jobs that name no miner share one
// turn. Jobs for one key may be drawn together.
class JobQueue {
 public:
  using KeysTakeTurns = std::function<bool(const CircuitId&, const CircuitId&)>;

  JobQueue(const EngineSettings& settings, Outbox& outbox) : settings_(settings), outbox_(outbox) {}

  // Throws with Cause::overloaded if the lane has its limit of jobs.
  void check_room(Lane lane) const;
  Ticket add(Submission submission, Clock::time_point now);
  Ticket add_preload(const CircuitId& id, OnAnswer on_answer, Clock::time_point now);
  JobId last_id() const { return last_id_; }

  // If the payload names a miner and the request did not, the job moves to that miner's turn.
  void finish_decoding(Job& job);

  // Takes the job out of the queue, which is why it cannot be answered twice.
  void answer(JobId id, Outcome outcome, Clock::time_point now);

  // Moves jobs up behind an earlier one for the same key, past those whose keys would evict it. No
  // job is overtaken so more than `max_overtakes` times.
  void draw_together(const KeysTakeTurns& keys_take_turns);

  Job* find(JobId id) const;  // Null once it has been answered.
  bool empty() const { return jobs_.empty(); }

  // These are copies, so that jobs can be answered while they are walked.
  std::vector<SharedJob> in_order() const { return {jobs_.begin(), jobs_.end()}; }
  std::vector<SharedJob> started() const;

  std::vector<EngineStatus::JobStatus> status() const;

 private:
  Ticket insert(SharedJob job);
  uint64_t round_for(const Job& job) const;

  const EngineSettings& settings_;
  Outbox& outbox_;
  std::list<SharedJob> jobs_;
  JobId last_id_ = 0;
};

}  // namespace grotto

#pragma once

#include "engine/devices/dispatcher.h"
#include "engine/jobs/host_work.h"
#include "engine/jobs/task_results.h"

namespace grotto {

// Decides what runs next. It has no threads, does no work and never reads the clock: events go in,
// and effects come out. It owns the running tasks and asks its parts, which own the rest, in order.
class Scheduler {
 public:
  // The scheduler only moves forward through these. A drain admits WinningPoSts alone.
  enum class Phase : uint8_t { open, draining, closed, shut_down };

  // The ledger must outlive the scheduler, and all the effects that the scheduler has given out.
  Scheduler(const EngineSettings& settings, const std::vector<DeviceInfo>& devices,
            HostLedger& ledger);

  // These two throw if the lane's queue is full, or the engine is stopping or has broken down. A
  // pause refuses new sealing jobs too. The submission is then left as it was.
  Ticket submit(Submission& submission, Clock::time_point now);
  Ticket preload(const CircuitId& id, OnAnswer on_answer, Clock::time_point now);

  // Returns whether work on the job had begun.
  bool cancel(JobId id, Cancellation why, Clock::time_point now);

  // Acts on one device, or else on the whole engine. Returns whether that changed anything.
  bool set_paused(std::optional<size_t> device, bool is_paused);

  void enter(Phase phase) { phase_ = std::max(phase_, phase); }
  bool is_open() const { return phase_ == Phase::open; }

  // Fails the jobs that may not go on after a drain.
  void end_drain(const Error& error, Clock::time_point now);

  // Fails every job, and from then on starts no work.
  void shut_down(const Error& error, Clock::time_point now);

  // Returns the bytes that will be freed. Throws if a job still needs the key.
  uint64_t evict(const CircuitId& id);
  bool is_evicting(const CircuitId& id) const;

  // For the DerivedKeyScout: the keys to look at, and its report that one has a better form.
  std::vector<KeyShelf::InUse> take_derivable_keys() { return shelf_.take_derivable_keys(); }
  void note_better_form(const KeyShelf::InUse& key);

  void note_witness_size(const CircuitId& id, uint64_t size) { shelf_.note_witness_size(id, size); }

  void complete(const SharedTask& task, Clock::time_point now);

  // To be called after each event, after freeing any garbage, and now and then as time passes.
  Effects advance(Clock::time_point now);

  bool has_job(JobId id) const { return jobs_.find(id) != nullptr; }
  bool has_jobs() const { return !jobs_.empty(); }
  bool has_work() const { return has_jobs() || !running_.empty(); }
  const std::optional<Error>& breakdown() const { return health_.breakdown(); }
  size_t most_running_tasks() const;
  EngineStatus status() const;

 private:
  void check_admission(ProofKind kind, bool is_admitted_in_drain) const;
  bool is_paused() const { return is_paused_whole_ || health_.are_all_left_paused(); }
  bool has_halted() const { return phase_ == Phase::shut_down || !health_.is_any_left(); }
  TaskResults results(Clock::time_point now) {
    return {settings_, jobs_, health_, shelf_, keys_, outbox_, now};
  }

  // The steps of `advance`.
  void give_up_stalled_work(Clock::time_point now);
  void start_work(Clock::time_point now);
  void reopen_outdated_keys(Clock::time_point now);
  void review_prospects(Job& job, Clock::time_point now);
  HostWork start_host_work(Clock::time_point now);
  void arrange_keys(const HostWork& host, Clock::time_point now);
  bool answer_finished_preloads(Clock::time_point now);
  bool must_stop(const Task& task) const;

  EngineSettings settings_;
  HostLedger& ledger_;
  Outbox outbox_;
  JobQueue jobs_{settings_, outbox_};
  DeviceHealth health_;
  KeyShelf shelf_{ledger_, outbox_};
  KeyCache keys_;
  Dispatcher dispatcher_{settings_, health_, keys_};

  std::vector<SharedTask> running_;
  Phase phase_ = Phase::open;
  bool is_paused_whole_ = false;
};

}  // namespace grotto

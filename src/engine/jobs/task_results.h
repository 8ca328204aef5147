#pragma once

#include "engine/jobs/job_queue.h"
#include "engine/keys/key_cache.h"

namespace grotto {

// Takes what a task made, or how it failed, to the jobs that it was for. It decides whose fault a
// failure was and whether to try again, and keeps no state.
class TaskResults {
 public:
  TaskResults(const EngineSettings& settings, JobQueue& jobs, DeviceHealth& health, KeyShelf& shelf,
              KeyCache& keys, Outbox& outbox, Clock::time_point now)
      : settings_(settings),
        jobs_(jobs),
        health_(health),
        shelf_(shelf),
        keys_(keys),
        outbox_(outbox),
        now_(now) {}

  void take(const Task& task) const;

  // For a task that failed with this error, or has stalled and is treated as if it had.
  void take_failure(const Task& task, const Error& error) const;

  // Waiting for GPU memory does not use up an attempt: only the caller's timeout ends the wait.
  void note_wait_for_memory(Job& job, size_t device, const Error& error) const;

  void fail(const Job& job, const Error& error) const;

 private:
  void take_sums(Job& job, const Task& task) const;
  void report_device_time(Job& job, size_t partition) const;
  void accept_proof(Job& job, const Task& task) const;
  void reject_proof(Job& job, const Task& task, const Error& error) const;
  void restart_sums(const Task& task) const;
  void fail_key_task(const Task& task, const Error& error) const;
  void retry_or_fail(Job& job, size_t attempts_used, size_t device, const Error& error) const;

  const EngineSettings& settings_;
  JobQueue& jobs_;
  DeviceHealth& health_;
  KeyShelf& shelf_;
  KeyCache& keys_;
  Outbox& outbox_;
  Clock::time_point now_;
};

}  // namespace grotto

#pragma once

#include "engine/jobs/job_queue.h"
#include "engine/keys/key_cache.h"

namespace grotto {

// One walk through the queue, which starts the decoding, the witnesses and the verifications that
// memory and the workers allow.
class HostWork {
 public:
  HostWork(const EngineSettings& settings, KeyShelf& shelf, const KeyCache& keys,
           HostLedger& ledger, Outbox& outbox, std::span<const SharedTask> running);

  // Call it for each job in order. Throws if the job could never have the memory that it needs.
  void advance(Job& job, Clock::time_point now);

  // A WindowPoSt that will have its memory as soon as some copies have shrunk, if there is one.
  const Job* post_awaiting_copies() const { return post_awaiting_copies_; }

  // Whether a job is waiting that would take back whatever a copy gained.
  bool claims_all_copies() const { return claims_all_copies_; }

 private:
  // What a lane has in front of the job in hand. A job starts only if few partitions are ahead.
  struct Ahead {
    size_t partitions = 0;  // That have yet to reach a device.
    size_t jobs = 0;
  };

  std::optional<Reservation> reserve(const Job& job, uint64_t bytes);
  bool displace_copies(Lane lane, uint64_t bytes);
  bool has_free_worker(Lane lane) const { return workers_[lane] < settings_.witness_workers; }
  void count_threads_of(const Task& task);
  void start_partition_tasks(Job& job);

  const EngineSettings& settings_;
  KeyShelf& shelf_;
  const KeyCache& keys_;
  HostLedger& ledger_;
  Outbox& outbox_;

  PerLane<size_t> workers_{};  // That are decoding or making a witness.
  PerLane<bool> is_verifying_{};
  PerLane<Ahead> ahead_{};
  bool is_memory_awaited_ = false;
  bool claims_all_copies_ = false;
  const Job* post_awaiting_copies_ = nullptr;
};

}  // namespace grotto

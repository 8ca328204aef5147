#pragma once

#include "engine/job_queue.h"
#include "engine/key_cache.h"

namespace grotto {

// One walk through the queue, which starts the decoding, the witnesses and the verifications that
// memory and the workers allow.
class HostWork {
 public:
  HostWork(const EngineSettings& settings, size_t device_count, KeyShelf& shelf,
           const KeyCache& keys, HostLedger& ledger, Outbox& outbox)
      : settings_(settings),
        device_count_(device_count),
        shelf_(shelf),
        keys_(keys),
        ledger_(ledger),
        outbox_(outbox) {}

  // For each job in order. Throws if the job could never have the memory that it needs.
  void advance(Job& job, Clock::time_point now);

 private:
  // The earlier jobs of a lane. They bound how far witnesses run ahead, and keep jobs in order.
  struct Ahead {
    size_t partitions = 0;  // That have yet to reach a device.
    size_t jobs = 0;
  };

  std::optional<Reservation> reserve(Lane lane, uint64_t bytes);
  void displace_copies(Lane lane, uint64_t bytes);
  bool has_free_worker(Lane lane) const;
  void start_partition_tasks(Job& job);

  const EngineSettings& settings_;
  size_t device_count_;
  KeyShelf& shelf_;
  const KeyCache& keys_;
  HostLedger& ledger_;
  Outbox& outbox_;

  PerLane<Ahead> ahead_{};
  bool is_memory_awaited_ = false;
};

}  // namespace grotto

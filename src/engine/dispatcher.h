#pragma once

#include "engine/job_queue.h"
#include "engine/key_cache.h"

namespace grotto {

// Gives the partitions of some jobs to the devices that have their keys. It keeps no state.
class Dispatcher {
 public:
  Dispatcher(const EngineSettings& settings, const DeviceHealth& health, const KeyCache& keys,
             Outbox& outbox)
      : settings_(settings), health_(health), keys_(keys), outbox_(outbox) {}

  // `jobs` are those that have started, in order.
  void dispatch(std::span<const SharedJob> jobs, Clock::time_point now) const;

 private:
  void dispatch_job(Job& job, Clock::time_point now) const;
  std::optional<size_t> choose_device(const Job& job, Half half,
                                      std::optional<size_t> preferred) const;
  bool has_room_for(const Job& job, Half half, size_t device) const;
  size_t seats_for(const Job& job, Half half, size_t device) const;
  size_t count_sums(size_t device, bool have_seats) const;
  std::vector<size_t> gather_batch(const Job& job, size_t first, size_t device) const;
  void launch(Job& job, Half half, std::span<const size_t> partitions, size_t device,
              Clock::time_point now) const;
  void ask_sums_to_stop(std::span<const SharedJob> jobs) const;

  const EngineSettings& settings_;
  const DeviceHealth& health_;
  const KeyCache& keys_;
  Outbox& outbox_;
};

}  // namespace grotto

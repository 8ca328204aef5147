#pragma once

#include "engine/jobs/job_queue.h"
#include "engine/keys/key_cache.h"

namespace grotto {

// Starts the sums of ready partitions on the devices that have their keys, and says which running
// sums must give way.
class Dispatcher {
 public:
  Dispatcher(const EngineSettings& settings, const DeviceHealth& health, KeyCache& keys)
      : settings_(settings), health_(health), keys_(keys) {}

  // `jobs` are those that have started, in order.
  void dispatch(std::span<const SharedJob> jobs, bool is_post_awaiting_copies,
                Clock::time_point now);

  // Whether a running sum's key is to go, or more urgent work waits for its workspace or its disk.
  bool must_give_way(const Task& sum) const;

 private:
  void dispatch_job(Job& job, Clock::time_point now) const;
  std::optional<size_t> choose_device(const Job& job, Half half,
                                      std::optional<size_t> preferred) const;
  bool has_room_for(const Job& job, Half half, size_t device) const;
  size_t seats_for(const Job& job, Half half, size_t device) const;
  size_t count_sums(size_t device, bool have_seats) const;
  std::vector<size_t> gather_batch(const Job& job, size_t first, size_t device) const;
  void launch(Job& job, Half half, const std::vector<size_t>& partitions, size_t device,
              Clock::time_point now) const;

  const EngineSettings& settings_;
  const DeviceHealth& health_;
  KeyCache& keys_;
  std::set<size_t> closed_to_sealing_;  // Devices, as of the last dispatch.
};

}  // namespace grotto

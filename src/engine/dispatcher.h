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
  using Members = std::vector<std::pair<Job*, size_t>>;

  void dispatch_job(Job& job, std::span<const SharedJob> jobs, Clock::time_point now) const;
  std::optional<size_t> choose_device(const Job& job, std::optional<size_t> preferred) const;
  bool has_room_for(Lane lane, size_t device) const;
  Members gather_batch(Job& job, size_t first, size_t device,
                       std::span<const SharedJob> jobs) const;
  void launch(Half half, const Members& members, size_t device, Clock::time_point now) const;
  void ask_sums_to_give_way() const;

  const EngineSettings& settings_;
  const DeviceHealth& health_;
  const KeyCache& keys_;
  Outbox& outbox_;
};

}  // namespace grotto

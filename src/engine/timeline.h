#pragma once

#include <deque>
#include <mutex>

#include "engine/status.h"

namespace grotto {

// The most recent stages of all jobs.
class Timeline final : public Observer {
 public:
  static constexpr size_t kCapacity = 20'000;  // Some 250 PoRep proofs.

  void stage_ended(const StageRecord& record) override {
    const std::scoped_lock lock(mutex_);
    if (records_.size() == kCapacity) records_.pop_front();
    records_.push_back(record);
  }

  std::vector<StageRecord> records() const {
    const std::scoped_lock lock(mutex_);
    return {records_.begin(), records_.end()};
  }

 private:
  mutable std::mutex mutex_;
  std::deque<StageRecord> records_;
};

// What every job is doing `now`: the stages that have begun, and the waits of the jobs and
// partitions that no thread is working on. A wait began with the last of the `ended` stages before
// it.
std::vector<StageRecord> stages_until(Clock::time_point now, const EngineStatus& engine,
                                      std::span<const StageRecord> ended);

}  // namespace grotto

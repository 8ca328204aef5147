#pragma once

#include <deque>
#include <mutex>

#include "engine/observer.h"

namespace grotto {

// The jobs that ended last, for `grotto jobs`. The log is the lasting record.
class RecentJobs final : public Observer {
 public:
  static constexpr size_t kCapacity = 100;

  struct Entry {
    JobTag job;
    Clock::time_point end;
    Clock::duration total;
    std::string result;
    std::string cause;
  };

  void job_ended(const JobTag& job, const Outcome& outcome) override {
    constexpr size_t kLongestCause = 600;  // A WindowPoSt's names every bad sector.
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == kCapacity) entries_.pop_back();
    entries_.push_front({job, Clock::now(), outcome.timings.total,
                         std::string(outcome.result_name()),
                         outcome.cause().substr(0, kLongestCause)});
  }

  std::deque<Entry> latest_first() const {
    const std::scoped_lock lock(mutex_);
    return entries_;
  }

 private:
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace grotto

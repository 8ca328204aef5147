#pragma once

#include <mutex>

#include "service/report/log.h"
#include "service/report/metrics.h"

namespace grotto {

// Reports the callers that are turned away. Each is counted, but strangers cannot fill the log.
class Denials {
 public:
  Denials(const Log& log, Metrics& metrics) : log_(log), metrics_(metrics) {}

  void report(Denial denial, std::string_view message) {
    metrics_.count_denial(denial);
    const std::scoped_lock lock(mutex_);
    Clock::time_point& quiet_until = quiet_until_[denial];
    if (Clock::now() < quiet_until) return;
    quiet_until = Clock::now() + std::chrono::seconds(10);
    log_.warn(message);
  }

 private:
  const Log& log_;
  Metrics& metrics_;
  std::mutex mutex_;
  std::map<Denial, Clock::time_point> quiet_until_;
};

}  // namespace grotto

#pragma once

#include <mutex>
#include <vector>

#include "frontends/grpc/call.h"

namespace grotto {

// The calls that wait for one event, such as the end of a job.
class Audience {
 public:
  void add(const Call::Pointer& call) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(calls_, [](const auto& earlier) { return earlier.expired(); });
    calls_.push_back(call);
  }

  // Those that are still there. They leave the audience.
  std::vector<Call::Pointer> take() {
    const std::scoped_lock lock(mutex_);
    std::vector<Call::Pointer> present;
    for (const auto& weak : std::exchange(calls_, {})) {
      if (Call::Pointer call = weak.lock()) present.push_back(std::move(call));
    }
    return present;
  }

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<Call>> calls_;
};

}  // namespace grotto

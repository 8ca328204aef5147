#pragma once

#include <mutex>
#include <vector>

#include "frontends/grpc/waiting_call.h"

namespace grotto {

// The AwaitProof calls that wait for one job.
class Audience {
 public:
  void add(const WaitingCall::Pointer& call) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(calls_, [](const auto& earlier) { return earlier.expired(); });
    calls_.push_back(call);
  }

  void reply(const google::protobuf::Message& message) {
    std::unique_lock lock(mutex_);
    const auto calls = std::exchange(calls_, {});
    lock.unlock();
    for (const auto& weak : calls) {
      if (const WaitingCall::Pointer call = weak.lock()) call->reply(message);
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<WaitingCall>> calls_;
};

}  // namespace grotto

#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace grotto::lotus {

// A mutex that is given to threads in the order in which they asked for it.
class FairMutex {
 public:
  void lock() {
    std::unique_lock lock(mutex_);
    const uint64_t ticket = tickets_given_++;
    turn_ended_.wait(lock, [&] { return ticket == turns_ended_; });
  }

  void unlock() {
    const std::scoped_lock lock(mutex_);
    ++turns_ended_;
    turn_ended_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  uint64_t tickets_given_ = 0;
  uint64_t turns_ended_ = 0;
};

}  // namespace grotto::lotus

#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "base/time.h"

namespace grotto {

// Runs deliveries in order on a thread of its own, so that a recipient which is slow or stuck holds
// up no sender.
class Mailbox {
 public:
  // A recipient that is further behind than this is not waited for.
  static constexpr auto kPatience = std::chrono::milliseconds(250);

  explicit Mailbox(size_t capacity);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() = default;  // Makes the deliveries that are left, however long they take.

  // Never waits. Returns false, and drops the delivery, if the mailbox is full.
  bool post(std::function<void()> delivery);

  // Waits for all that has been posted, but only until the oldest of it has waited for kPatience.
  // Returns whether it has all been delivered.
  bool catch_up() const;

 private:
  struct Letter {
    Clock::time_point posted;
    std::function<void()> delivery;
  };

  void deliver(const std::stop_token& stop);

  size_t capacity_;
  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  std::deque<Letter> letters_;  // The first stays here while it is being delivered.
  uint64_t delivered_ = 0;
  std::jthread thread_;
};

}  // namespace grotto

#include "base/mailbox.h"

namespace grotto {

Mailbox::Mailbox(size_t capacity)
    : capacity_(capacity), thread_([this](const std::stop_token& stop) { deliver(stop); }) {}

bool Mailbox::post(std::function<void()> delivery) {
  const std::scoped_lock lock(mutex_);
  if (letters_.size() >= capacity_) return false;
  letters_.push_back({Clock::now(), std::move(delivery)});
  changed_.notify_all();
  return true;
}

bool Mailbox::catch_up() const {
  std::unique_lock lock(mutex_);
  if (letters_.empty()) return true;
  const uint64_t goal = delivered_ + letters_.size();
  return changed_.wait_until(lock, letters_.front().posted + kPatience,
                             [&] { return delivered_ >= goal; });
}

void Mailbox::deliver(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !letters_.empty(); })) {
    const std::function<void()> delivery = std::move(letters_.front().delivery);
    lock.unlock();
    delivery();
    lock.lock();
    letters_.pop_front();
    ++delivered_;
    changed_.notify_all();
  }
}

}  // namespace grotto

#include "service/held_calls.h"

namespace grotto {

std::shared_ptr<const HeldCall> HeldCalls::hold(JobTag tag) {
  auto call = std::make_shared<HeldCall>();
  call->tag = std::move(tag);
  const std::scoped_lock lock(mutex_);
  calls_.remove_if([](const std::weak_ptr<HeldCall>& other) { return other.expired(); });
  calls_.push_back(call);
  return call;
}

std::vector<std::shared_ptr<const HeldCall>> HeldCalls::list() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<const HeldCall>> held;
  for (const std::weak_ptr<HeldCall>& entry : calls_) {
    if (auto call = entry.lock(); call && !call->is_cancelled) held.push_back(std::move(call));
  }
  return held;
}

bool HeldCalls::cancel(std::string_view label) {
  const std::scoped_lock lock(mutex_);
  for (const std::weak_ptr<HeldCall>& entry : calls_) {
    if (const auto call = entry.lock(); call && call->tag.label == label)
      return !call->is_cancelled.exchange(true);
  }
  return false;
}

}  // namespace grotto

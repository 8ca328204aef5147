#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "engine/observer.h"

namespace grotto {

// A call that a front end has accepted and has no result for yet. It is a job only while the engine
// has it, and otherwise waits for its turn or for another try.
struct HeldCall {
  JobTag tag;
  Clock::time_point arrival = Clock::now();
  std::atomic<bool> is_cancelled = false;  // Set for an operator. The front end acts on it.
};

// Lets an operator list and cancel those calls. Any thread may use it.
class HeldCalls {
 public:
  // The call is listed for as long as the returned pointer is kept.
  std::shared_ptr<const HeldCall> hold(JobTag tag);

  // Oldest first, without those that are cancelled.
  std::vector<std::shared_ptr<const HeldCall>> list() const;

  // Returns whether a call with that request id was held.
  bool cancel(std::string_view label);

 private:
  mutable std::mutex mutex_;
  std::list<std::weak_ptr<HeldCall>> calls_;
};

}  // namespace grotto

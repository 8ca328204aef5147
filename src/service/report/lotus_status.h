// What the Lotus front end tells the status reports about itself.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <mutex>

#include "engine/kind_policy.h"

namespace grotto {

// A Lotus worker has one role for each registration, and the roles are the engine's lanes.
inline std::string_view role_name(Lane role) {
  return std::array{"sealing", "window_post", "winning_post"}.at(static_cast<size_t>(role));
}

struct LotusStatus {
  struct Registration {
    bool is_registered = false;
    std::string detail;  // With which miner, or else why not.

    bool operator==(const Registration&) const = default;

    std::string describe(Lane role) const {
      return fmt::format("Lotus {}: {}registered: {}", role_name(role), is_registered ? "" : "not ",
                         detail);
    }
  };

  std::map<Lane, Registration> registrations;  // None unless the daemon works for Lotus.
  size_t unanswered_calls = 0;                 // Sealing calls whose result the miner lacks.
  uint64_t skipped_sectors = 0;
  std::map<std::string, std::string> missing_stores;  // Of lotus.stores, each with its fault.
};

class LotusBoard {
 public:
  void update(const std::function<void(LotusStatus&)>& change) {
    const std::scoped_lock lock(mutex_);
    change(status_);
  }

  LotusStatus read() const {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  mutable std::mutex mutex_;
  LotusStatus status_;
};

}  // namespace grotto

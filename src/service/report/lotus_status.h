// What the Lotus front end tells the status reports about itself.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "engine/kind_policy.h"

namespace grotto {

// A Lotus worker has one role for each registration, and the roles are the engine's lanes.
inline std::string_view role_name(Lane role) {
  return std::array{"sealing", "window_post", "winning_post"}.at(static_cast<size_t>(role));
}

// What follows a subject in a message, to say which miner it concerns: ` for "north"`. It is
// empty if the miner has no name.
std::string for_miner(std::string_view name);

struct LotusStatus {
  struct Registration {
    bool is_registered = false;
    std::string detail;      // With which miner, or else why not.
    bool is_paused = false;  // It is withdrawn at the operator's wish, which is no trouble.

    bool operator==(const Registration&) const = default;
  };

  // One table of the configuration.
  struct Miner {
    std::string name;               // Only a single [lotus] may have none.
    std::optional<uint64_t> actor;  // 1000 for f01000, once the miner has said so.
    std::map<Lane, Registration> registrations;
    size_t unanswered_calls = 0;  // Sealing calls whose result the miner lacks.
    uint64_t skipped_sectors = 0;
    std::map<std::string, std::string> missing_stores;  // Of lotus.stores, each with its fault.

    std::vector<std::string> troubles() const;  // None if it is served in full.
  };

  std::vector<Miner> miners;  // In the configuration's order.

  // Unanswered calls whose miner has left the configuration, or has not said who it is yet.
  size_t unclaimed_calls = 0;

  size_t unanswered_calls() const;  // The unclaimed ones included.
  uint64_t skipped_sectors() const;
};

// Where the worker for one miner posts its status. Any thread may use it.
class MinerBoard {
 public:
  MinerBoard(std::string name, const std::set<Lane>& roles, const std::string& why_unregistered);

  void update(const std::function<void(LotusStatus::Miner&)>& change);
  LotusStatus::Miner read() const;

 private:
  mutable std::mutex mutex_;
  LotusStatus::Miner status_;
};

// Gathers the miners' boards and the journal's counts. Any thread may use it.
class LotusBoard {
 public:
  using Miners = std::vector<std::shared_ptr<const MinerBoard>>;

  void show(Miners miners);
  void set_unanswered_calls(uint64_t actor, size_t count);

  LotusStatus read() const;

 private:
  mutable std::mutex mutex_;
  Miners miners_;
  std::map<uint64_t, size_t> unanswered_calls_;  // By actor.
};

}  // namespace grotto

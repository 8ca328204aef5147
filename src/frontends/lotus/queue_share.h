#pragma once

#include "frontends/lotus/tally.h"
#include "service/prover_state.h"

namespace grotto::lotus {

// Throws once the caller has hung up.
using CheckCaller = std::function<void()>;

// One miner's share of the engine's queue, for the memory that is held while we wait for that miner
// or its stores. The miners of a role have equal shares, so a slow one leaves room for the others.
// Any thread may use it.
class QueueShare {
 public:
  struct Room {
    Reservation memory;
    Tally of_share;  // To be dropped when the miner and its stores have done their part.
  };

  explicit QueueShare(ProverState& state) : state_(state) {}

  // A miner's only call may be larger than its share. Throws if the queue itself stays full for too
  // long for a PoSt. A sealing call waits for as long as its caller does.
  Room wait_for_room(ProofKind kind, uint64_t bytes, const CheckCaller& check_caller);

 private:
  std::optional<Room> take_room(ProofKind kind, uint64_t bytes);  // None if the share is used up.
  uint64_t share_of(Lane role) const;

  ProverState& state_;
  std::mutex taking_mutex_;
  PerLane<Tally::Total> held_{};
};

}  // namespace grotto::lotus

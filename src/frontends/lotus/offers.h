#pragma once

#include "service/prover_state.h"

namespace grotto::lotus {

// What a role can prove in good time.
struct Offer {
  std::vector<ProofKind> kinds;
  std::map<ProofKind, std::string> withheld;  // The role's other kinds, and why.
};

// The miner uses its own prover only while no worker is enabled, and not when a worker fails. So a
// task is offered only while it can be proved. Any thread may use this class.
class Offers {
 public:
  explicit Offers(ProverState& state) : state_(state) {}

  Offer of(Lane role, SectorSize size) const;
  bool is_paused(Lane role) const;

  // A WinningPoSt has no time to find out that its key is damaged, so it is offered only once that
  // has been loaded. This starts the load if one is due, and waits a moment for it.
  void load_winning_key(SectorSize size);

 private:
  std::string why_winning_key_is_not_loaded() const;

  ProverState& state_;
  mutable std::mutex mutex_;
  std::optional<CircuitId> winning_circuit_;
  std::shared_future<Outcome> winning_load_;
};

}  // namespace grotto::lotus

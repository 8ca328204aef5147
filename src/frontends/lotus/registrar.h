#pragma once

#include "frontends/lotus/offers.h"
#include "frontends/lotus/token_check.h"

namespace grotto::lotus {

// Where the miner finds us. `listening` is the address of our port.
Url advertised_url(const LotusConfig& config, const std::string& listening);

// Keeps us registered with the miner, once for each role that can be served. The miner forgets its
// workers when it restarts, and never dials first. It sends no work to a worker while that one's
// Session fails, and leaves its calls running, so that is how a role is withdrawn and restored.
class Registrar {
 public:
  Registrar(const Config& config, ProverState& state, const Miner& miner, TokenCheck& tokens,
            MinerBoard& board);

  // Registers in the background.
  void start(const Url& ours);

  // Withdraws every role for good.
  void drain();

  // These answer the miner's calls of the same names.
  std::string session(Lane role) const;
  Message task_types(Lane role) const;

 private:
  void poll(const Url& ours, const std::stop_token& stop);
  void check_miner();
  Offer require_offer(Lane role) const;
  void connect(Lane role, const Url& ours);
  void report(Lane role, const LotusStatus::Registration& registration);

  ProverState& state_;
  const Miner& miner_;
  TokenCheck& tokens_;
  MinerBoard& board_;
  std::set<Lane> roles_;
  Offers offers_{state_};

  // Only the polling thread uses these.
  std::string miner_session_;
  std::set<Lane> connected_;

  mutable std::mutex mutex_;
  std::optional<MinerIdentity> identity_;  // Only the polling thread changes it.
  std::optional<Error> miner_fault_;
  PerLane<std::string> sessions_;
  bool is_draining_ = false;
  std::jthread thread_;
};

}  // namespace grotto::lotus

#pragma once

#include "frontends/lotus/offers.h"
#include "frontends/lotus/sealing_service.h"
#include "frontends/lotus/token_check.h"

namespace grotto::lotus {

// Where the miner finds us. `listening` is the address of our port.
Url advertised_url(const LotusConfig& config, const std::string& listening);

// Keeps us registered with the miner, once for each role that can be served. The miner forgets its
// workers when it restarts, and never dials first. It sends no work to a worker while that one's
// Session fails, and leaves its calls running, so that is how a role is withdrawn and restored.
class Registrar {
 public:
  // `sealing` hears where the miner is, if `config` has that role.
  Registrar(const LotusConfig& config, ApiInfo api_info, Url ours, ProverState& state,
            TokenCheck& tokens, MinerBoard& board, SealingService* sealing);

  // Registers in the background, unless it does so already.
  void start();

  // Withdraws every role for good.
  void withdraw(const std::string& reason);

  // The same, and it waits until no call to the miner is under way, so that another may register.
  void make_way();

  // These answer the miner's calls of the same names.
  std::string session(Lane role) const;
  Message task_types(Lane role) const;

 private:
  void poll(const std::stop_token& stop);
  void check_miner();
  std::string register_role(Lane role);
  void require_sole_sealer(uint64_t actor) const;
  Offer require_offer(Lane role) const;
  void connect(Lane role);
  void report(Lane role, const LotusStatus::Registration& registration);

  const LotusConfig& config_;
  ProverState& state_;
  Miner miner_;  // Its own, so that it can hang up while the worker's calls go on.
  Url ours_;
  TokenCheck& tokens_;
  MinerBoard& board_;
  SealingService* sealing_;
  Offers offers_{state_};

  // Only the polling thread uses these.
  std::string miner_session_;
  std::set<Lane> connected_;

  mutable std::mutex mutex_;
  std::optional<MinerIdentity> identity_;  // Only the polling thread changes it.
  std::optional<Error> miner_fault_;
  PerLane<std::string> sessions_;
  std::optional<std::string> why_withdrawn_;
  std::jthread thread_;
};

}  // namespace grotto::lotus

#pragma once

#include "frontends/lotus/sector_sources.h"
#include "frontends/lotus/token_check.h"
#include "service/prover_state.h"

namespace grotto::lotus {

// Where the miner finds us. `listening` is the address of our port.
Url advertised_url(const LotusConfig& config, const std::string& listening);

// Keeps us registered with the miner, once for each role. The miner forgets its workers when it
// restarts, and never dials first.
class Registrar {
 public:
  Registrar(const Config& config, ProverState& state, const Miner& miner, TokenCheck& tokens,
            SectorSources& sources);

  // Registers in the background.
  void start(const Url& ours);

  // The miner sends no more work to a worker whose Session fails, and leaves its calls running.
  void drain();

  // These answer the miner's calls of the same names.
  std::string session(Lane role) const;
  Message task_types(Lane role) const;

 private:
  void poll(const Url& ours, const std::stop_token& stop);
  void look_for_stores(const std::stop_token& stop);
  std::string look_for_keys(Lane role);
  void connect(Lane role, const Url& ours);
  void report(Lane role, const LotusStatus::Registration& registration);

  ProverState& state_;
  const Miner& miner_;
  TokenCheck& tokens_;
  SectorSources& sources_;
  std::set<Lane> roles_;

  // Only the polling thread uses these.
  std::string miner_session_;
  std::optional<MinerIdentity> identity_;
  std::set<Lane> connected_;
  std::vector<std::string> store_faults_;

  mutable std::mutex mutex_;
  PerLane<std::string> sessions_;
  std::set<ProofKind> kinds_with_keys_;
  bool is_draining_ = false;
  std::jthread thread_;
};

}  // namespace grotto::lotus

#pragma once

#include "frontends/lotus/post_calls.h"
#include "frontends/lotus/registrar.h"

namespace grotto::lotus {

// Grotto as a worker of one lotus-miner, with one set of settings. A reload that changes them makes
// a new Worker, while the old one finishes the calls that it has.
class Worker {
 public:
  // `sealing` may be null if no table of the configuration has had that role.
  Worker(LotusConfig config, ApiInfo api_info, Url ours, ProverState& state,
         SealingService* sealing);

  const LotusConfig& config() const { return config_; }
  const ApiInfo& api_info() const { return miner_.info(); }
  const std::shared_ptr<MinerBoard>& board() const { return board_; }
  Registrar& registrar() { return registrar_; }

  // Answers one call, on its caller's thread. It has no role if its path is no worker's.
  Exchange::Reply serve(Exchange& exchange, std::optional<Lane> role);

  // Whether it has accepted a PoSt that the engine does not have yet.
  bool is_reading_sectors() const { return posts_.is_reading(); }

  // Fails the calls to the miner and its stores that are under way, and all later ones.
  void hang_up() { miner_.hang_up(); }

  // Stops watching the stores, and returns whether all reads have ended. If not, destruction may
  // wait for ever on a hung store.
  bool close() { return sources_.close(); }

 private:
  // A call's text. If it could not be taken in, only its start is kept, to find out whom to tell.
  struct Received {
    CallText text;
    std::optional<Error> refusal;
  };

  void report_store(const std::filesystem::path& store, const std::string& fault);
  bool admits(const Exchange& exchange, std::optional<Lane> role);
  CallText make_room(const Exchange& exchange, Lane role);
  Received receive(Exchange& exchange, std::optional<Lane> role);
  std::optional<Message> result_of(const RpcCall& call, Lane role, Received& received,
                                   const Exchange& exchange);
  SealingCalls& sealing_calls(const Exchange& exchange);

  LotusConfig config_;
  ProverState& state_;
  SealingService* sealing_;
  std::shared_ptr<MinerBoard> board_;
  Miner miner_;
  TokenCheck tokens_{miner_};
  QueueShare share_{state_};
  SectorSources sources_;
  PostCalls posts_{state_, sources_, share_, *board_};
  Registrar registrar_;
};

}  // namespace grotto::lotus

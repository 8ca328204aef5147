#pragma once

#include <variant>

#include "frontends/lotus/sector_sources.h"
#include "service/prover_state.h"

namespace grotto::lotus {

// Throws once the caller has hung up.
using CheckCaller = std::function<void()>;

// Waits for room in the engine's queue, and throws if none comes in time for a PoSt. A sealing call
// waits for as long as its caller does.
Reservation wait_for_room(Engine& engine, ProofKind kind, uint64_t bytes,
                          const CheckCaller& check_caller);

// Answers GenerateWindowPoSt and GenerateWinningPoSt, each on its caller's thread.
class PostCalls {
 public:
  PostCalls(ProverState& state, SectorSources& sources, MinerBoard& board)
      : state_(state), sources_(sources), board_(board) {}

  // Returns the call's result.
  Message answer(ProofKind kind, std::string_view params, const CheckCaller& check_caller);

  bool is_reading() const { return reading_ > 0; }

 private:
  using Skipped = std::vector<uint64_t>;

  std::variant<Ticket, Skipped> start(const PostCall& call, const JobTag& tag,
                                      const CheckCaller& check_caller);
  void log_setbacks(const JobTag& tag, const std::vector<sectors::ReadResult>& results) const;
  Bytes await(const Ticket& ticket, const CheckCaller& check_caller);

  ProverState& state_;
  SectorSources& sources_;
  MinerBoard& board_;
  std::atomic<size_t> reading_ = 0;
};

}  // namespace grotto::lotus

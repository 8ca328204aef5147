#pragma once

#include <variant>

#include "frontends/lotus/queue_share.h"
#include "frontends/lotus/sector_sources.h"

namespace grotto::lotus {

// Answers GenerateWindowPoSt and GenerateWinningPoSt, each on its caller's thread.
class PostCalls {
 public:
  PostCalls(ProverState& state, SectorSources& sources, QueueShare& share, MinerBoard& board)
      : state_(state), sources_(sources), share_(share), board_(board) {}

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
  QueueShare& share_;
  MinerBoard& board_;
  Tally::Total reading_ = 0;
};

}  // namespace grotto::lotus

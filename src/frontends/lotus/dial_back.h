// A test of whether the miner can reach us, which leaves no worker behind. The miner is asked to
// connect to a path where every call fails with a known message, and it passes that message back.
#pragma once

#include "frontends/lotus/miner.h"
#include "service/config/config.h"

namespace grotto::lotus {

inline constexpr std::string_view kProbePath = "/probe/rpc/v0";
inline constexpr std::string_view kProbeMessage = "grotto doctor was reached";

// It listens for the test, unless a daemon has the port and answers in its place. Returns our URL
// as the miner is given it, and throws if the miner cannot reach that.
std::string test_dial_back(const LotusConfig& config, const Miner& miner);

}  // namespace grotto::lotus

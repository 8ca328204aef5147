#pragma once

#include "server/prover_state.h"

namespace grotto {

// The document at /status, with cuzk's keys.
std::string status_json(const ProverState& state);

}  // namespace grotto

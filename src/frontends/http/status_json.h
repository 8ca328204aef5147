#pragma once

#include <nlohmann/json_fwd.hpp>

#include "service/prover_state.h"

namespace grotto {

// The document at /status, with cuzk's keys.
// As both /status and the dashboard give it.
nlohmann::json readiness_json(const Snapshot& snapshot);
nlohmann::json lotus_json(const LotusStatus& status);

std::string status_json(const ProverState& state);

}  // namespace grotto

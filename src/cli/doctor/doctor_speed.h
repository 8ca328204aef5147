#pragma once

#include "cli/doctor/findings.h"
#include "cli/expectation.h"

namespace grotto::cli {

// How long the circuit's proofs should take on a card that it fits, and what would help most.
void examine_speed(const CircuitId& id, const KeyShape& shape, const Hardware& hardware,
                   const EngineSettings& settings, Findings& findings);

}  // namespace grotto::cli

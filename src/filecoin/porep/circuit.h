#pragma once

#include "filecoin/porep/c1.h"

namespace grotto::porep {

// Shows that the challenged nodes of one partition were labelled and encoded as the graph demands.
void synthesize(Synthesizer& cs, const C1& c1, size_t partition);

Synthesis blank_synthesis(const CircuitId& id);

}  // namespace grotto::porep

#pragma once

#include "filecoin/snap/partition_proof.h"
#include "filecoin/snap/update.h"

namespace grotto::snap {

// Shows that the challenged nodes of one partition were updated with the committed data.
void synthesize(Synthesizer& cs, SectorSize size, const Commitments& commitments, size_t partition,
                const PartitionProof& proof);

Synthesis blank_synthesis(const CircuitId& id);

}  // namespace grotto::snap

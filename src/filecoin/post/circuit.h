#pragma once

#include "filecoin/post/post_type.h"
#include "filecoin/post/sector_proof.h"

namespace grotto::post {

struct Slot {
  const SectorProof& sector;
  std::span<const MerkleProof> openings;
};

// A short WindowPoSt repeats its last sector. A WinningPoSt deals its one sector's openings out.
Slot slot_at(const CircuitId& id, std::span<const SectorProof> sectors, size_t index);

// Shows that the prover holds the challenged leaves of each sector.
void synthesize(Synthesizer& cs, const CircuitId& id, std::span<const SectorProof> sectors);

Synthesis blank_synthesis(const CircuitId& id);

}  // namespace grotto::post

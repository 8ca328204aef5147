#pragma once

#include <span>
#include <vector>

#include "algebra/fr.h"

namespace grotto {

// The Poseidon hash of each group of eight nodes: the next level of a Merkle tree. Where the
// processor allows it, eight groups are hashed at once.
std::vector<Fr> poseidon_parents(std::span<const Fr> nodes);

}  // namespace grotto

#pragma once

#include <span>

#include "gadgets/num.h"

namespace grotto {

// What a hash is for. It sets the first element of the state.
enum class PoseidonTag : uint8_t {
  tree,        // Merkle nodes, columns and commitments.
  randomness,  // SnapDeals' challenges and encoding factors.
};

// The arity is the number of inputs.
Fr poseidon(std::span<const Fr> inputs, PoseidonTag tag = PoseidonTag::tree);
Num poseidon(Synthesizer& cs, std::span<const Num> inputs, PoseidonTag tag = PoseidonTag::tree);

}  // namespace grotto

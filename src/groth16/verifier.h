#pragma once

#include "groth16/proof.h"
#include "groth16/verifying_key.h"

namespace grotto {

// The one point through which a statement's public inputs enter its check. They leave out the
// constant 1.
Affine<G1> sum_inputs(const VerifyingKey& key, std::span<const Fr> public_inputs);

// These throw bad_input, saying why, unless `encoded` proves the statement.
void verify(const VerifyingKey& key, const Affine<G1>& input_sum,
            std::span<const uint8_t, Proof::kSize> encoded);

inline void verify(const VerifyingKey& key, std::span<const Fr> public_inputs,
                   std::span<const uint8_t, Proof::kSize> encoded) {
  verify(key, sum_inputs(key, public_inputs), encoded);
}

}  // namespace grotto

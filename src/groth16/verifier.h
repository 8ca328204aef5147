#pragma once

#include "groth16/proof.h"
#include "groth16/verifying_key.h"

namespace grotto {

// Throws bad_input, saying why, unless `encoded` proves the statement with these public inputs.
// They leave out the constant 1.
void verify(const VerifyingKey& key, std::span<const Fr> public_inputs,
            std::span<const uint8_t, Proof::kSize> encoded);

}  // namespace grotto

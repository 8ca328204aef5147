#pragma once

#include "groth16/backend.h"

namespace grotto {

// Has the device prove a small fixed statement, with a key that the CPU makes for it. Returns
// whether the proof is valid, and throws what the device throws.
bool gives_known_answer(Backend& device, const Checkpoint& checkpoint);

}  // namespace grotto

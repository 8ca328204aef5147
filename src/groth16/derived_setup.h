#pragma once

#include "groth16/setup.h"

namespace grotto {

// Fills `file`, of DerivedLayout::of(circuit).file_size() bytes, with the derived form of the key
// that run_setup made from this trapdoor. It uses closed forms and no transform, so it shares no
// arithmetic with the derivation from a `.params` file, whose plain twin it is.
void run_derived_setup(const Circuit& circuit, const Trapdoor& trapdoor, const VerifyingKey& key,
                       const Witness& reference, Backend& backend, std::span<uint8_t> file,
                       const Progress& progress);

}  // namespace grotto

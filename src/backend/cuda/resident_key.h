#pragma once

#include "groth16/backend.h"

namespace grotto::cuda {

// A key whose bases all stay on the card, in one allocation with the memory that proofs work in.
Footprint resident_key_footprint(const Circuit& circuit, size_t msm_scratch_limit);

std::unique_ptr<LoadedKey> load_resident_key(int ordinal, const KeyFile& file,
                                             const Circuit& circuit, size_t msm_scratch_limit,
                                             Urgency urgency, const Progress& progress);

}  // namespace grotto::cuda

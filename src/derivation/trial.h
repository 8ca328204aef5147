#pragma once

#include "derivation/step.h"

namespace grotto::derivation {

// Whether the job's trial witness gives the same point with the plain key and with the derived key
// at `path`, every byte of which is read. `da0` and `db0` are the derivatives of the reference's
// rows. Damage in that file, unlike the plain key's, throws with Cause::bad_derived_key.
bool passes_trial(const Workshop& shop, const std::filesystem::path& path, const Source<Fr>& da0,
                  const Source<Fr>& db0);

uint64_t cost_of_trial(const Circuit& circuit);
uint64_t temporary_bytes_of_trial(const Circuit& circuit);

}  // namespace grotto::derivation

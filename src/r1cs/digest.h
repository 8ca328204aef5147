#pragma once

#include "base/bytes.h"
#include "base/progress.h"
#include "r1cs/circuit.h"

namespace grotto {

// SHA-256 of the three matrices, written out flat as `reference/` writes upstream's:
//
//   for each constraint, for each of A, B and C:  LE32 term count, then the terms by variable
//   a term:  LE32 variable (input i is i, aux j is 2^31 + j), 32-byte little-endian coefficient
//   at the end:  LE64 constraint count, LE64 input count, LE64 aux count
Bytes matrix_digest(const Circuit& circuit, const Progress& progress = ignore_progress);

}  // namespace grotto

#pragma once

#include "r1cs/witness.h"

namespace grotto {

// The two factors of a row.
enum class Side : uint8_t { a, b };

// One side of the rows from `first` on, as a prover evaluates it: A through Block::shortest_a, and
// zero past the last row. It runs on the calling thread alone.
void evaluate_side(const Circuit& circuit, const Witness& witness, Side side, size_t first,
                   std::span<Fr> values);

// The same for the first `count` rows, on all threads.
LargeArray<Fr> evaluate_side(const Circuit& circuit, const Witness& witness, Side side,
                             size_t count);

}  // namespace grotto

#pragma once

#include "derivation/crew.h"
#include "derivation/scratch.h"

namespace grotto::derivation {

// addends + Mᵀ · weights, for one of the circuit's matrices M. There is a weight for each row, and
// an addend and a result for each variable. It is `column_values` for points on disk.
void add_transposed(Crew& crew, const Circuit& circuit, Matrix matrix, const Source<Base>& weights,
                    const Source<Base>& addends, const ScratchFile& result);

uint64_t cost_of_transposed(const Circuit& circuit, Matrix matrix);

}  // namespace grotto::derivation

// Products of a vector of scalars and a vector of points, over their first `count` entries.
#pragma once

#include "derivation/crew.h"
#include "derivation/scratch.h"

namespace grotto::derivation {

// Σ scalars[i] · points[i]. A bucket method would take a tenth of the time, but would need its own
// memory, and these sums are a small part of a derivation.
Point<G1> inner_product(Crew& crew, size_t count, const Source<Fr>& scalars,
                        const Source<Base>& points);

// scalars ∘ points + addends
void multiply_add(Crew& crew, size_t count, const Source<Fr>& scalars, const Source<Base>& points,
                  const Source<Base>& addends, const ScratchFile& result);

}  // namespace grotto::derivation

#pragma once

#include "algebra/coordinate.h"
#include "algebra/fr.h"
#include "backend/cuda/runtime.h"

namespace grotto::test {

// Two operands, and what the device's arithmetic makes of them.
template <class F>
struct FieldProbe {
  F x, y;
  F sum, difference, product;
  F square, two_products, inverse;  // Not for Fr. The two products are x·y + y·y.
};

template <class F>
void run_probes(const cuda::Stream& stream, cuda::DeviceSpan<FieldProbe<F>> probes);

}  // namespace grotto::test

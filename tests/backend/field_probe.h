#pragma once

#include "algebra/coordinate.h"
#include "algebra/fr.h"
#include "backend/cuda/runtime/runtime.h"

namespace grotto::test {

// Two operands, and what the device's arithmetic makes of them.
template <class F>
struct FieldProbe {
  F x, y;
  F sum, difference, product;
  F square, two_products, inverse;  // Not for Fr. The two products are x·y - y·y.
  F shared_product;                 // Nor is this: x³·y³, by loose products with shared factors.
};

template <class F>
void run_probes(const cuda::Stream& stream, cuda::DeviceSpan<FieldProbe<F>> probes);

// With each element held by two threads, as the MSM in G2 holds it.
void run_split_probes(const cuda::Stream& stream, cuda::DeviceSpan<FieldProbe<Fp2>> probes);

}  // namespace grotto::test

#pragma once

#include "backend/cuda/arithmetic/field.cuh"

namespace grotto::cuda {

// A scalar w prepared for many products. Copy j is the integer w · 2^(96 + 64j), already reduced,
// and multiplies the other factor's j-th pair of limbs. That leaves three limbs to shed, not eight.
struct FixedFactor {
  std::array<Scalar, 4> copies;

  friend GROTTO_INLINE Scalar operator*(const Scalar& x, const FixedFactor& w) {
    MontgomerySum<ScalarModulus, true> sum;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) sum.add_row(w.copies[j].limbs, x.limbs[2 * j + i]);
      sum.shed_limb();
    }
    sum.shed_limb();

    // Only one in a billion reaches the modulus.
    const Scalar product{sum.total()};
    if (product.limbs.back() < ScalarModulus::value().back()) [[likely]]
      return product;
    return Scalar::reduced(product);
  }
};

}  // namespace grotto::cuda

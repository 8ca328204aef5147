#pragma once

#include "backend/cuda/arithmetic/field.cuh"

namespace grotto::cuda {

// A scalar w prepared for many products. The other factor is cut into as many parts as there are
// copies, and copy j multiplies part j. With parts of k limbs, it is the integer w · 2^(32(jk + k +
// 1)), already reduced. That leaves k + 1 limbs to shed, not eight.
template <int kCopies>
struct FixedFactor {
  static constexpr int kPart = Scalar::kLimbs / kCopies;

  std::array<Scalar, kCopies> copies;

  // For the compiler to run, so that the copies become operands of the instructions.
  static constexpr FixedFactor of(Limbs<Scalar::kLimbs> integer) {
    FixedFactor factor{};
    for (int j = 0; j < kCopies; ++j) {
      for (int bit = 0; bit < 32 * (j == 0 ? kPart + 1 : kPart); ++bit) integer = doubled(integer);
      factor.copies[j] = {integer};
    }
    return factor;
  }

  friend GROTTO_INLINE Scalar operator*(const Scalar& x, const FixedFactor& w) {
    MontgomerySum<ScalarModulus, true> sum;
#pragma unroll
    for (int i = 0; i < kPart; ++i) {
#pragma unroll
      for (int j = 0; j < kCopies; ++j) sum.add_row(w.copies[j].limbs, x.limbs[kPart * j + i]);
      sum.shed_limb();
    }
    sum.shed_limb();

    // The total is less than the debt in all but one case in a billion, unless x is zero.
    Scalar product{add(sum.total(), ScalarModulus::value())};
    CarryChain chain;
#pragma unroll
    for (int i = Scalar::kLimbs - kPart - 1; i < Scalar::kLimbs; ++i)
      product.limbs[i] = chain.subtract(product.limbs[i], sum.debt()[i]);
    if (product.limbs.back() < ScalarModulus::value().back()) [[likely]]
      return product;
    return Scalar::reduced(product);
  }

 private:
  static constexpr Limbs<Scalar::kLimbs> doubled(const Limbs<Scalar::kLimbs>& x) {
    const Limbs<Scalar::kLimbs> twice = shifted_up(x);
    Limbs<Scalar::kLimbs> difference{};
    int64_t borrow = 0;
    for (int i = 0; i < Scalar::kLimbs; ++i) {
      borrow += int64_t{twice[i]} - ScalarModulus::value()[i];
      difference[i] = static_cast<uint32_t>(borrow);
      borrow >>= 32;
    }
    return borrow < 0 ? twice : difference;
  }
};

}  // namespace grotto::cuda

// A factor that several products have in common.
#pragma once

#include "backend/cuda/arithmetic/field.cuh"

namespace grotto::cuda {

// In Fp2 sharing gains nothing, because the copies would not fit the registers.
template <class F>
class SharedFactor {
 public:
  GROTTO_INLINE explicit SharedFactor(const F& w) : w_(w) {}

  friend GROTTO_INLINE F loose_product(const F& x, const SharedFactor& w) { return x * w.w_; }
  friend GROTTO_INLINE F operator*(const F& x, const SharedFactor& w) { return x * w.w_; }

 private:
  F w_;
};

// Half of a Montgomery product is the shedding of twelve limbs. Here eight of them are shed from
// the factor, once. Its copies w / 2^256, w / 2^128 and w each multiply a third of the other
// factor, which leaves four limbs for each product to shed.
template <>
class SharedFactor<BaseField> {
 public:
  GROTTO_INLINE explicit SharedFactor(const BaseField& w) {
    copies_[2] = w.limbs;
    MontgomerySum<BaseModulus> sum(w.limbs);
#pragma unroll
    for (int j = 1; j >= 0; --j) {
#pragma unroll
      for (int i = 0; i < kThird; ++i) sum.shed_limb();
      copies_[j] = sum.total();
    }
  }

  // Below 3p + x·w / 2^384, where 2^384 is 9.8p. So a chain of products with reduced elements stays
  // below 3.4p, and the product of two such results is below 4.2p.
  friend GROTTO_INLINE BaseField loose_product(const BaseField& x, const SharedFactor& w) {
    MontgomerySum<BaseModulus> sum;
#pragma unroll
    for (int i = 0; i < kThird; ++i) {
#pragma unroll
      for (int j = 0; j < 3; ++j) sum.add_row(w.copies_[j], x.limbs[kThird * j + i]);
      sum.shed_limb();
    }
    return {sum.total()};
  }

  friend GROTTO_INLINE BaseField operator*(const BaseField& x, const SharedFactor& w) {
    return BaseField::reduced(BaseField::tightened(loose_product(x, w)));
  }

 private:
  static constexpr int kThird = BaseField::kLimbs / 3;

  std::array<Limbs<BaseField::kLimbs>, 3> copies_;
};

// The loose products of two elements with a third. As a call, it serves both halves of an affine
// addition, which keeps their loop within the instruction cache.
template <class F>
__device__ __noinline__ std::array<F, 2> loose_products(F x, F y, F factor) {
  const SharedFactor<F> shared(factor);
  return {loose_product(x, shared), loose_product(y, shared)};
}

template <class F>
GROTTO_INLINE std::array<F, 2> products(const F& x, const F& y, const F& factor) {
  const auto [first, second] = loose_products(x, y, factor);
  return {F::reduced(F::tightened(first)), F::reduced(F::tightened(second))};
}

}  // namespace grotto::cuda

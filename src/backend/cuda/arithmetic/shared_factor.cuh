// A factor that several products have in common.
#pragma once

#include "backend/cuda/arithmetic/field.cuh"

namespace grotto::cuda {

// Half of a Montgomery product is the shedding of twelve limbs. Here eight of them are shed from
// the factor, once. Its copies w / 2^256, w / 2^128 and w each multiply a third of the other
// factor, which leaves four limbs for each product to shed.
class SharedFactor {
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

  // As a call, it serves both halves of an affine addition, which keeps their loop within the
  // instruction cache.
  static __device__ __noinline__ std::array<BaseField, 2> for_two(BaseField w, BaseField x,
                                                                  BaseField y) {
    const SharedFactor shared(w);
    return {loose_product(x, shared), loose_product(y, shared)};
  }

 private:
  static constexpr int kThird = BaseField::kLimbs / 3;

  std::array<Limbs<BaseField::kLimbs>, 3> copies_;
};

// The loose products of several elements with one factor. In Fp2 sharing gains nothing, because of
// the registers and shuffles that the copies would take.
template <class F, class... Elements>
GROTTO_INLINE auto loose_products(const F& factor, const Elements&... elements) {
  if constexpr (!std::is_same_v<F, BaseField>) {
    return std::array{loose_product(elements, factor)...};
  } else if constexpr (sizeof...(elements) == 2) {
    return SharedFactor::for_two(factor, elements...);
  } else {
    const SharedFactor shared(factor);
    return std::array{loose_product(elements, shared)...};
  }
}

}  // namespace grotto::cuda

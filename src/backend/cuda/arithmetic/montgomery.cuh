#pragma once

#include "backend/cuda/arithmetic/limbs.cuh"

namespace grotto::cuda {

// The running total of a Montgomery product, which gains rows x · y_i and sheds one limb at a time.
//
// The 64-bit multiply-add wants an aligned pair of registers, but products of neighbouring limbs
// overlap. So those of even limbs go to one array and those of odd limbs to another:
//
//   total = stray + even + 2^32 · odd,  which must stay below 2^(32 · (limbs + 1)).
//
// A sum with headroom has no such bound: for an instruction more a row, each array catches its
// own carries in one more limb.
template <class Modulus, bool kHasHeadroom = false>
class MontgomerySum {
  static constexpr int kCount = Modulus::kLimbs;

 public:
  // If so, the product is total() - debt(), which exceeds minus the modulus.
  static constexpr bool kRunsIntoDebt = Modulus::value()[0] == 1 && Modulus::value()[1] == ~0U;

  MontgomerySum() = default;

  GROTTO_INLINE explicit MontgomerySum(const Limbs<kCount>& start) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) even_[i] = start[i];
  }

  // Adds x · y, leaving out the limbs of x below `first`.
  GROTTO_INLINE void add_row(const Limbs<kCount>& x, uint32_t y, int first = 0) {
    add_odd_limbs(CarryChain(), x, y, first);
    if (first < kCount - 1) add_even_limbs(CarryChain(), x, y, first);
  }

  // Clears the low limb by a multiple of the modulus, and divides by 2^32.
  GROTTO_INLINE void shed_limb() {
    CarryChain into_odd;
    even_[0] = into_odd.add(even_[0], stray_);
    const uint32_t low = even_[0];
    if constexpr (kRunsIntoDebt) {
      // The multiple is -low. Adding low · (R - modulus) instead leaves a debt of low · R. The two
      // low limbs of R - modulus are 2^32 - 1 and 0, so they only move `low` up one place.
      constexpr Limbs<kCount> kComplement = negated(Modulus::value());
      odd_[0] = into_odd.add(odd_[0], low);
      odd_[1] = into_odd.add(odd_[1], 0);
      add_odd_limbs(into_odd, kComplement, low, 2);
      add_even_limbs(CarryChain(), kComplement, low, 2);
#pragma unroll
      for (int i = 0; i < kCount; ++i) debt_[i] = i + 1 < kCount ? debt_[i + 1] : low;
    } else {
      add_odd_limbs(into_odd, Modulus::value(), low * Modulus::kNegatedInverse, 0);
      add_even_limbs(CarryChain(), Modulus::value(), low * Modulus::kNegatedInverse, 0);
    }

    const Limbs<kCount + 1> even = even_;
    stray_ = even[1];
    even_ = odd_;
#pragma unroll
    for (int i = 0; i <= kCount; ++i) odd_[i] = i + 2 <= kCount ? even[i + 2] : 0;
  }

  GROTTO_INLINE Limbs<kCount> total() const {
    Limbs<kCount> total;
    CarryChain chain;
#pragma unroll
    for (int i = 0; i < kCount; ++i) total[i] = chain.add(even_[i], i == 0 ? stray_ : odd_[i - 1]);
    return total;
  }

  GROTTO_INLINE const Limbs<kCount>& debt() const { return debt_; }

 private:
  GROTTO_INLINE void add_odd_limbs(CarryChain chain, const Limbs<kCount>& x, uint32_t y,
                                   int first) {
#pragma unroll
    for (int i = 1; i < kCount; i += 2) {
      if (i >= first) chain.multiply_add(odd_[i - 1], odd_[i], x[i], y);
    }
    if constexpr (kHasHeadroom) odd_[kCount] = chain.add(odd_[kCount], 0);
  }

  GROTTO_INLINE void add_even_limbs(CarryChain chain, const Limbs<kCount>& x, uint32_t y,
                                    int first) {
#pragma unroll
    for (int i = 0; i < kCount; i += 2) {
      if (i >= first) chain.multiply_add(even_[i], even_[i + 1], x[i], y);
    }
    uint32_t& top = kHasHeadroom ? even_[kCount] : odd_[kCount - 1];
    top = chain.add(top, 0);
  }

  Limbs<kCount + 1> even_{};
  Limbs<kCount + 1> odd_{};
  uint32_t stray_ = 0;
  Limbs<kCount> debt_{};
};

}  // namespace grotto::cuda

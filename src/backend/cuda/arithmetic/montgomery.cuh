#pragma once

#include <array>

#include "backend/cuda/arithmetic/carry_chain.cuh"

namespace grotto::cuda {

template <int kCount>
using Limbs = std::array<uint32_t, kCount>;  // Low limb first.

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
  // Adds x · y, leaving out the limbs of x below `first`.
  GROTTO_INLINE void add_row(const Limbs<kCount>& x, uint32_t y, int first = 0) {
    add_odd_limbs(CarryChain(), x, y, first);
    if (first < kCount - 1) add_even_limbs(CarryChain(), x, y, first);
  }

  // Adds the multiple of the modulus that clears the low limb, and divides by 2^32.
  GROTTO_INLINE void shed_limb() {
    CarryChain into_odd;
    even_[0] = into_odd.add(even_[0], stray_);
    const uint32_t low = even_[0];
    if constexpr (Modulus::value()[0] == 1 && Modulus::value()[1] == ~0U) {
      // The multiple is m = -low, and its products with these two limbs need no multiplier: the
      // first just carries one out of the low limb, and the second is (m - 1) · 2^32 + low.
      const uint32_t carry = low == 0 ? 0 : 1;
      const uint32_t high = ~low & -carry;
      odd_[0] = into_odd.add(odd_[0], low);
      odd_[1] = into_odd.add(odd_[1], high);
      add_odd_limbs(into_odd, Modulus::value(), high + carry, 2);
      CarryChain into_even;
      even_[1] = into_even.add(even_[1], carry);
      add_even_limbs(into_even, Modulus::value(), high + carry, 2);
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
};

}  // namespace grotto::cuda

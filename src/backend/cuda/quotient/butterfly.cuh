// The NTT's butterflies of four elements, between shared memory and registers.
#pragma once

#include "backend/cuda/arithmetic/fixed_factor.cuh"
#include "backend/cuda/runtime/launch.cuh"
#include "backend/plan/key_memory.h"

namespace grotto::cuda {

GROTTO_INLINE Scalar join(uint4 low, uint4 high) {
  return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

// Times the square root of -1 that every domain has a quarter of the way round.
GROTTO_INLINE Scalar quarter_turn(const Scalar& x) {
  constexpr auto kRoot = FixedFactor<8>::of({0x00000000, 0x00010000, 0x76030000, 0xec030002,
                                             0x760304d0, 0x8d51ccce, 0x00000000, 0x00000000});
  return x * kRoot;
}

// Where an element of a tile is in shared memory. Elements are split in two and their places
// scrambled, so that threads which step through them by any power of two hit different banks.
class Place {
 public:
  GROTTO_INLINE explicit Place(uint32_t index)
      : offset_(sizeof(uint4) *
                (index / 8 * 16 | (index ^ index >> 3 ^ index >> 6 ^ -(index >> 9 & 1)) % 8)) {}

  // The place of the sum of two indices that have no bit in common.
  friend GROTTO_INLINE Place operator|(Place x, Place y) {
    x.offset_ ^= y.offset_;
    return x;
  }

  GROTTO_INLINE Scalar get() const { return join(low()[0], low()[8]); }

  GROTTO_INLINE void set(const Scalar& x) const {
    low()[0] = {x.limbs[0], x.limbs[1], x.limbs[2], x.limbs[3]};
    low()[8] = {x.limbs[4], x.limbs[5], x.limbs[6], x.limbs[7]};
  }

 private:
  GROTTO_INLINE uint4* low() const {
    return reinterpret_cast<uint4*>(reinterpret_cast<char*>(dynamic_shared_memory()) + offset_);
  }

  uint32_t offset_;  // In bytes.
};

// The roots for one butterfly of four elements. Those at the start of a stretch are all one.
class Twiddles {
 public:
  GROTTO_INLINE Twiddles(const uint4* table, uint32_t quarter, uint32_t offset)
      : first_(table + TwiddleTable::first_piece(quarter + offset)), are_ones_(offset == 0) {}

  GROTTO_INLINE Scalar times(const Scalar& x, unsigned exponent) const {
    return are_ones_ ? x : x * power(exponent);
  }

  GROTTO_INLINE Scalar times_loose(const Scalar& x, unsigned exponent) const {
    return are_ones_ ? Scalar::reduced(x) : x * power(exponent);
  }

 private:
  GROTTO_INLINE FixedFactor<4> power(unsigned exponent) const {
    FixedFactor<4> root;
#pragma unroll
    for (unsigned j = 0; j < 4; ++j) {
      root.copies[j] = join(first_[TwiddleTable::piece(exponent, 2 * j)],
                            first_[TwiddleTable::piece(exponent, 2 * j + 1)]);
    }
    return root;
  }

  const uint4* first_;
  bool are_ones_;
};

using Quad = std::array<Place, 4>;

// x + y, and a loose x - y, for fewer instructions than the two would take apart.
struct SumAndDifference {
  Scalar sum;
  Scalar loose_difference;

  GROTTO_INLINE SumAndDifference(const Scalar& x, const Scalar& y) {
    constexpr auto kMinusModulus = negated(ScalarModulus::value());
    const auto negative_y = add(y.limbs, kMinusModulus);
    subtract(loose_difference.limbs, x.limbs, negative_y);
    sum.limbs = add(x.limbs, negative_y);
    if (static_cast<int32_t>(sum.limbs.back()) < 0)
      sum.limbs = add(sum.limbs, ScalarModulus::value());
  }
};

// Two levels of an evaluation, in registers.
GROTTO_INLINE void butterfly_to_values(const Quad& at, const Twiddles& w) {
  const SumAndDifference upper(w.times(at[2].get(), 1), w.times(at[3].get(), 3));
  const Scalar turned = quarter_turn(upper.loose_difference);
  const Scalar b = w.times(at[1].get(), 2);
  const Scalar a = at[0].get();
  const Scalar sum = a + b;
  const Scalar difference = a - b;
  at[0].set(sum + upper.sum);
  at[1].set(difference + turned);
  at[2].set(sum - upper.sum);
  at[3].set(difference - turned);
}

// The same backwards, with the inverses of the roots.
GROTTO_INLINE void butterfly_to_coefficients(const Quad& at, const Twiddles& w) {
  const SumAndDifference odd(at[3].get(), at[1].get());
  const Scalar turned = quarter_turn(odd.loose_difference);
  const Scalar a = at[0].get();
  const Scalar c = at[2].get();
  const Scalar difference = a - c;
  const SumAndDifference even(a + c, odd.sum);
  at[0].set(even.sum);
  at[1].set(w.times_loose(even.loose_difference, 2));
  at[2].set(w.times_loose(loose_sum(difference, turned), 1));
  at[3].set(w.times(difference - turned, 3));
}

}  // namespace grotto::cuda

// An element of Fp2 that two neighbouring threads hold, one part each. A whole point of G2 and the
// values of its addition need more registers than one thread may have.
#pragma once

#include "backend/cuda/arithmetic/extension_field.cuh"

namespace grotto::cuda {

// How many threads hold one element.
template <class F>
constexpr unsigned kLanes = 1;

template <class F>
GROTTO_INLINE unsigned lane_in() {
  return threadIdx.x % kLanes<F>;
}

// Whether this is true for any of the threads that hold an element.
template <class F>
GROTTO_INLINE bool in_any_lane(bool own) {
  return own;
}

template <class F>
GROTTO_INLINE bool any_is_zero(const F& x, const F& y, const F& z) {
  return x.is_zero() || y.is_zero() || z.is_zero();
}

#ifdef GROTTO_EMULATED_CUDA
// The emulator runs one thread at a time, so there it holds both parts.
using SplitField = ExtensionField;
#else

// This thread and its partner, as a mask of the warp's lanes.
GROTTO_INLINE unsigned own_pair() { return 3U << (threadIdx.x & 30); }

// Both threads of a pair must make the same calls. They do, since `is_zero` tells both the same.
struct SplitField {
  BaseField part;  // The real one in an even thread, and the imaginary one in an odd thread.

  static GROTTO_INLINE SplitField one() { return {is_real() ? BaseField::one() : BaseField{}}; }

  GROTTO_INLINE bool is_zero() const {
    const int own = part.is_zero();
    return __shfl_xor_sync(pairs(), own, 1) && own;
  }

  // With one shuffle for all three.
  friend GROTTO_INLINE bool any_is_zero(const SplitField& x, const SplitField& y,
                                        const SplitField& z) {
    const int own = x.part.is_zero() | y.part.is_zero() << 1 | z.part.is_zero() << 2;
    return (__shfl_xor_sync(pairs(), own, 1) & own) != 0;
  }

  friend GROTTO_INLINE SplitField operator+(const SplitField& x, const SplitField& y) {
    return {x.part + y.part};
  }

  friend GROTTO_INLINE SplitField operator-(const SplitField& x, const SplitField& y) {
    return {x.part - y.part};
  }

  GROTTO_INLINE SplitField operator-() const { return {-part}; }

  // (a + bi)(c + di) = (ac - bd) + (bc + ad)i. The parts of both factors, and of the product, may
  // be as large as twice the modulus.
  friend __device__ __noinline__ SplitField loose_product(SplitField x, SplitField y) {
    const unsigned present = pairs();
    const BaseField c = y.part_of(0, present);
    BaseField d = y.part_of(1, present);
    const BaseField other = x.other_part(present);
    if (is_real()) d = loose_negation(d);
    return {loose_sum_of_products(x.part, c, other, d)};
  }

  friend GROTTO_INLINE SplitField operator*(const SplitField& x, const SplitField& y) {
    return settled(loose_product(x, y));
  }

  friend GROTTO_INLINE SplitField difference_of_products(const SplitField& a, const SplitField& b,
                                                         const SplitField& c, const SplitField& d) {
    return a * b - c * d;
  }

  static GROTTO_INLINE SplitField settled(const SplitField& loose) {
    return {BaseField::reduced(loose.part)};
  }

  // The formulas square what they have tightened, and a square here needs reduced parts.
  static GROTTO_INLINE SplitField tightened(const SplitField& loose) { return settled(loose); }

  // (a + bi)² = (a + b)(a - b) + (a + a)bi
  GROTTO_INLINE SplitField squared() const {
    const BaseField other = other_part();
    return {loose_sum(other, either(*this, {other}).part) * either({part - other}, *this).part};
  }

  friend GROTTO_INLINE SplitField inverse_of(const SplitField& x) {
    const SplitField squares{x.part * x.part};
    const BaseField scaled = x.part * inverse_of(squares.part + squares.other_part());
    return {is_real() ? scaled : -scaled};
  }

 private:
  static GROTTO_INLINE bool is_real() { return threadIdx.x % 2 == 0; }

  static GROTTO_INLINE SplitField either(SplitField if_real, SplitField if_imaginary) {
#pragma unroll
    for (int i = 0; i < BaseField::kLimbs; ++i)
      if_real.part.limbs[i] = is_real() ? if_real.part.limbs[i] : if_imaginary.part.limbs[i];
    return if_real;
  }

  // The threads that are running together, once each has its partner among them. A mask of one
  // pair would have every shuffle compare the masks of the whole warp, which is slow.
  static GROTTO_INLINE unsigned pairs() {
    const unsigned present = __activemask();
    if (((present ^ present >> 1) & 0x55555555) != 0) [[unlikely]]
      __syncwarp(own_pair());
    return __activemask();
  }

  GROTTO_INLINE BaseField part_of(unsigned lane, unsigned present) const {
    BaseField result;
#pragma unroll
    for (int i = 0; i < BaseField::kLimbs; ++i)
      result.limbs[i] = __shfl_sync(present, part.limbs[i], lane, 2);
    return result;
  }

  GROTTO_INLINE BaseField other_part(unsigned present = pairs()) const {
    return part_of(is_real() ? 1 : 0, present);
  }
};

template <>
constexpr unsigned kLanes<SplitField> = 2;

template <>
GROTTO_INLINE bool in_any_lane<SplitField>(bool own) {
  return __any_sync(own_pair(), own);
}
#endif

}  // namespace grotto::cuda

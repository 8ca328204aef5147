#pragma once

#include "backend/cuda/arithmetic/inversion.cuh"
#include "backend/cuda/arithmetic/montgomery.cuh"

namespace grotto::cuda {

// An element in Montgomery form, with the same bytes as blst's. It is fully reduced, unless it
// comes from a function named loose.
template <class Modulus>
struct alignas(16) Field {
  static constexpr int kLimbs = Modulus::kLimbs;

  Limbs<kLimbs> limbs;

  static GROTTO_INLINE Field one() { return {Modulus::r()}; }

  // Between the element and its canonical integer.
  static GROTTO_INLINE Field from_integer(const Field& integer) {
    return integer * Field{Modulus::r_squared()};
  }
  GROTTO_INLINE Field to_integer() const { return *this * Field{{1}}; }

  GROTTO_INLINE bool is_zero() const {
    uint32_t any = 0;
#pragma unroll
    for (int i = 0; i < kLimbs; ++i) any |= limbs[i];
    return any == 0;
  }

  GROTTO_INLINE bool is_reduced() const {
    Limbs<kLimbs> unused;
    return subtract(unused, limbs, Modulus::value()) != 0;
  }

  friend GROTTO_INLINE Field operator+(const Field& x, const Field& y) {
    return reduce_once(add(x.limbs, y.limbs));
  }

  friend GROTTO_INLINE Field operator-(const Field& x, const Field& y) {
    Limbs<kLimbs> difference;
    if (subtract(difference, x.limbs, y.limbs) != 0) difference = add(difference, Modulus::value());
    return {difference};
  }

  GROTTO_INLINE Field operator-() const { return Field{} - *this; }

  friend GROTTO_INLINE Field operator*(const Field& x, const Field& y) {
    if constexpr (MontgomerySum<Modulus>::kRunsIntoDebt) {
      const MontgomerySum<Modulus> sum = rows_of_product(x, y);
      return Field{sum.total()} - Field{sum.debt()};
    } else {
      return reduced(loose_product(x, y));
    }
  }

  // Below twice the modulus, so fit only to be a factor of another product, or to be squared. It is
  // a call, since with every product inlined a point addition overflows the instruction cache.
  friend __device__ __noinline__ Field loose_product(Field x, Field y) {
    static_assert(Modulus::kSpareBits >= 2);
    return {rows_of_product(x, y).total()};
  }

  // Below twice the modulus.
  friend GROTTO_INLINE Field loose_sum(const Field& x, const Field& y) {
    return {add(x.limbs, y.limbs)};
  }

  // Twice the modulus, less a value that is below that.
  friend GROTTO_INLINE Field loose_negation(const Field& x) {
    constexpr Limbs<kLimbs> kTwice = shifted_up(Modulus::value());
    Field negation;
    subtract(negation.limbs, kTwice, x.limbs);
    return negation;
  }

  // For a value below twice the modulus.
  static GROTTO_INLINE Field reduced(const Field& loose) { return reduce_once(loose.limbs); }

  // Takes twice the modulus off a value that is at least that large.
  static GROTTO_INLINE Field tightened(const Field& x) {
    constexpr Limbs<kLimbs> kTwice = shifted_up(Modulus::value());
    return subtract_if_possible(x.limbs, kTwice);
  }

  // Reduces a value that is below four times the modulus.
  static GROTTO_INLINE Field settled(const Field& loose) { return reduced(tightened(loose)); }

  // a·b + c·d, for three quarters of the price of two products. It is below twice the modulus if
  // the four factors are.
  friend GROTTO_INLINE Field loose_sum_of_products(const Field& a, const Field& b, const Field& c,
                                                   const Field& d) {
    static_assert(Modulus::kSpareBits >= 3);
    MontgomerySum<Modulus> sum;
#pragma unroll
    for (int i = 0; i < kLimbs; ++i) {
      sum.add_row(a.limbs, b.limbs[i]);
      sum.add_row(c.limbs, d.limbs[i]);
      sum.shed_limb();
    }
    return {sum.total()};
  }

  friend GROTTO_INLINE Field difference_of_products(const Field& a, const Field& b, const Field& c,
                                                    const Field& d) {
    return reduced(loose_sum_of_products(a, b, c, loose_negation(d)));
  }

  // Row i is limb i times itself and twice the limbs above it, so each cross product is made once.
  GROTTO_INLINE Field squared() const {
    static_assert(Modulus::kSpareBits >= 2);
    const Limbs<kLimbs> twice = add(limbs, limbs);
    MontgomerySum<Modulus> sum;
#pragma unroll
    for (int i = 0; i < kLimbs; ++i) {
      Limbs<kLimbs> row = twice;
      row[i] = limbs[i];
      if (i + 1 < kLimbs) row[i + 1] &= ~1U;
      sum.add_row(row, limbs[i], i);
      sum.shed_limb();
    }
    return reduce_once(sum.total());
  }

  // The integer inverse of x·R is short of R / x by two factors of R.
  __device__ __noinline__ friend Field inverse_of(Field x) {
    return from_integer(from_integer({invert_integer<Modulus>(x.limbs)}));
  }

 private:
  // By value, so that operands in memory are loaded 16 bytes at a time.
  static GROTTO_INLINE MontgomerySum<Modulus> rows_of_product(Field x, Field y) {
    MontgomerySum<Modulus> sum;
#pragma unroll
    for (int i = 0; i < kLimbs; ++i) {
      sum.add_row(x.limbs, y.limbs[i]);
      sum.shed_limb();
    }
    return sum;
  }

  static GROTTO_INLINE Field subtract_if_possible(const Limbs<kLimbs>& x, const Limbs<kLimbs>& y) {
    Field result;
    const bool was_smaller = subtract(result.limbs, x, y) != 0;
#pragma unroll
    for (int i = 0; i < kLimbs; ++i) result.limbs[i] = was_smaller ? x[i] : result.limbs[i];
    return result;
  }

  // For x below twice the modulus.
  static GROTTO_INLINE Field reduce_once(const Limbs<kLimbs>& x) {
    return subtract_if_possible(x, Modulus::value());
  }
};

// In each modulus, r() and r_squared() are R and R² for R = 2^(32 · limbs), and kNegatedInverse is
// -1 / modulus mod 2^32.
struct ScalarModulus {
  static constexpr int kLimbs = 8;
  static constexpr int kSpareBits = 1;
  static constexpr Limbs<kLimbs> value() {
    return {0x00000001, 0xffffffff, 0xfffe5bfe, 0x53bda402,
            0x09a1d805, 0x3339d808, 0x299d7d48, 0x73eda753};
  }
};

struct BaseModulus {
  static constexpr int kLimbs = 12;
  static constexpr int kSpareBits = 3;
  static constexpr uint32_t kNegatedInverse = 0xfffcfffd;
  static constexpr Limbs<kLimbs> value() {
    return {0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0,
            0xf38512bf, 0x64774b84, 0x434bacd7, 0x4b1ba7b6, 0x397fe69a, 0x1a0111ea};
  }
  static constexpr Limbs<kLimbs> r() {
    return {0x0002fffd, 0x76090000, 0xc40c0002, 0xebf4000b, 0x53c758ba, 0x5f489857,
            0x70525745, 0x77ce5853, 0xa256ec6d, 0x5c071a97, 0xfa80e493, 0x15f65ec3};
  }
  static constexpr Limbs<kLimbs> r_squared() {
    return {0x1c341746, 0xf4df1f34, 0x09d104f1, 0x0a76e6a6, 0x4c95b6d5, 0x8de5476c,
            0x939d83c0, 0x67eb88a9, 0xb519952d, 0x9a793e85, 0x92cae3aa, 0x11988fe5};
  }
};

using Scalar = Field<ScalarModulus>;
using BaseField = Field<BaseModulus>;

}  // namespace grotto::cuda

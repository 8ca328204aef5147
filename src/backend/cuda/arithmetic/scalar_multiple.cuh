// One point times one scalar, by the method of Gallant, Lambert and Vanstone ("Faster point
// multiplication on elliptic curves with efficient endomorphisms", 2001).
//
// For the curve's parameter u, multiplying a point of G1 by u² takes (x, y) to (β·x, -y). So a
// scalar is split into k₀ + k₁·u², and the two halves share 128 doublings. The fourth root of unity
// is ±u³, so it takes only 64.
#pragma once

#include "backend/cuda/arithmetic/jacobian.cuh"

namespace grotto::cuda {

inline constexpr uint64_t kCurveParameter = 0xd201000000010000;  // -u

// How a half is written in odd digits from -15 to 15. The threads of a warp wait for one another's
// additions, so the sparser form pays only if they all have the same scalar.
enum class Recoding : uint8_t {
  sparse,   // Wherever a digit is needed: one for six bits on average. This is the width-5 NAF.
  regular,  // At every fourth bit, after Joye and Tunstall.
};

class SplitScalar {
 public:
  // Place p has the weight 2^(p - 1), but place 0 has the weight 1.
  static constexpr int kPlaces = 130;

  GROTTO_INLINE SplitScalar(const Scalar& scalar, Recoding recoding) {
    // The smaller of k and -k, so that small negative scalars are short too.
    const Wide plus = wide(scalar.to_integer());
    const Wide minus = wide((-scalar).to_integer());
    is_negated_ = minus.high < plus.high || (minus.high == plus.high && minus.low < plus.low);
    const Wide size = is_negated_ ? minus : plus;
    is_unit_ = size.high == 0 && size.low == 1;
    if (is_unit_) return;

    // Long division by u², in which the quotient's bits take the place of the dividend's.
    constexpr Half kDivisor = Half{kCurveParameter} * kCurveParameter;
    Half remainder = size.high;
    Half quotient = size.low;
#pragma unroll 1
    for (int bit = 0; bit < 128; ++bit) {
      const bool overflows = remainder >> 127 != 0;
      remainder = remainder << 1 | quotient >> 127;
      const bool fits = overflows || remainder >= kDivisor;
      remainder -= fits ? kDivisor : 0;
      quotient = quotient << 1 | (fits ? 1 : 0);
    }
    digits_ = {};
#pragma unroll 1
    for (int half = 0; half < 2; ++half) {
      const Half k = half == 0 ? remainder : quotient;
      recoding == Recoding::sparse ? recode_sparsely(half, k) : recode_regularly(half, k);
    }
  }

  GROTTO_INLINE bool is_negated() const { return is_negated_; }
  GROTTO_INLINE bool is_unit() const { return is_unit_; }  // ±1, for which there are no digits.
  GROTTO_INLINE int top_place() const { return top_place_; }
  GROTTO_INLINE int digit(int half, int place) const { return digits_[half][place]; }

 private:
  using Half = __uint128_t;

  struct Wide {
    Half low;
    Half high;
  };

  static GROTTO_INLINE Wide wide(const Scalar& integer) {
    Wide result{};
#pragma unroll
    for (int i = 3; i >= 0; --i) {
      result.low = result.low << 32 | integer.limbs[i];
      result.high = result.high << 32 | integer.limbs[4 + i];
    }
    return result;
  }

  GROTTO_INLINE void set(int half, int place, int digit) {
    digits_[half][place] = static_cast<int8_t>(digit);
    top_place_ = place > top_place_ ? place : top_place_;
  }

  // Both halves are below u², so adding a digit to one cannot overflow.
  GROTTO_INLINE void recode_sparsely(int half, Half k) {
    for (int place = 1; k != 0; ++place, k >>= 1) {
      if ((k & 1) == 0) continue;
      const int digit = static_cast<int>(k & 15) - static_cast<int>(k & 16);
      set(half, place, digit);
      k -= digit;
    }
  }

  // Odd digits can only make an odd number, so an even one is k + 1, with -1 in place 0.
  GROTTO_INLINE void recode_regularly(int half, Half k) {
    if (k == 0) return;
    if ((k & 1) == 0) set(half, 0, -1);
    int place = 1;
    for (k |= 1; k >= 16; place += 4, k = k >> 4 | 1)
      set(half, place, static_cast<int>(k & 31) - 16);
    set(half, place, static_cast<int>(k));
  }

  std::array<std::array<int8_t, kPlaces>, 2> digits_;
  int top_place_ = -1;
  bool is_negated_;
  bool is_unit_;
};

// P, 3P, ..., 15P and their images, for a finite P of large order. They are brought to one z, so
// they are affine on the curve that is scaled by it, at the price of no inversion.
class OddMultiples {
 public:
  GROTTO_INLINE OddMultiples(const JacobianPoint& point, const BaseField& beta) {
    const JacobianPoint step = JacobianPoint::doubled({point.x, point.y, BaseField::one()});
    const AffinePoint<BaseField> first = JacobianPoint::scaled(point.x, point.y, step.z);
    JacobianPoint multiple{first.x, first.y, BaseField::one()};
    // Until its image is known, an entry keeps there the factor by which the next entry's z grew.
#pragma unroll 1
    for (int i = 0; i < kCount; ++i) {
      entries_[i].x[0] = multiple.x;
      entries_[i].y = multiple.y;
      entries_[i].x[1] = i + 1 < kCount ? multiple.add({step.x, step.y}) : BaseField::one();
    }
    z_ = point.z * loose_product(step.z, multiple.z);

    BaseField factor = BaseField::one();
#pragma unroll 1
    for (int i = kCount - 1; i >= 0; --i) {
      Entry& entry = entries_[i];
      factor = factor * entry.x[1];
      const AffinePoint<BaseField> aligned = JacobianPoint::scaled(entry.x[0], entry.y, factor);
      entry = {{aligned.x, aligned.x * beta}, aligned.y};
    }
  }

  GROTTO_INLINE const BaseField& z() const { return z_; }

  // digit · P for half 0, and digit · u² · P for half 1.
  GROTTO_INLINE AffinePoint<BaseField> at(int half, int digit) const {
    const Entry& entry = entries_[(digit < 0 ? -digit : digit) / 2];
    const BaseField y = entry.y;
    return {entry.x[half], (digit < 0) == (half == 1) ? y : -y};
  }

 private:
  static constexpr int kCount = 8;

  struct Entry {
    std::array<BaseField, 2> x;
    BaseField y;
  };

  std::array<Entry, kCount> entries_;
  BaseField z_;
};

// A full scalar costs as much as 1,300 multiplications in its sparse form, and 1,550 in the
// regular.
GROTTO_INLINE JacobianPoint scalar_multiple(JacobianPoint point, const Scalar& scalar,
                                            Recoding recoding, const BaseField& beta) {
  if (point.is_infinity() || scalar.is_zero()) return {};
  const SplitScalar split(scalar, recoding);
  if (split.is_negated()) point = -point;
  if (split.is_unit()) return point;

  const OddMultiples multiples(point, beta);
  JacobianPoint sum{};
#pragma unroll 1
  for (int place = split.top_place(); place >= 0; --place) {
    if (place > 0) sum.double_in_place();
#pragma unroll 1
    for (int half = 0; half < 2; ++half) {
      if (const int digit = split.digit(half, place); digit != 0)
        sum.add(multiples.at(half, digit));
    }
  }
  sum.z = sum.z * multiples.z();
  return sum;
}

}  // namespace grotto::cuda

// Modular inversion by Bernstein and Yang's division steps ("Fast constant-time gcd computation and
// modular inversion", 2019), at the price of some 40 multiplications. Fermat's takes 500.
#pragma once

#include "backend/cuda/arithmetic/montgomery.cuh"

namespace grotto::cuda {
namespace inversion {

constexpr int kSteps = 30;
constexpr uint32_t kDigitMask = (1U << kSteps) - 1;

// An integer in base 2^30, with its sign in the top digit.
template <class Modulus>
using Digits = std::array<int32_t, 32 * Modulus::kLimbs / kSteps + 1>;

// 32 bits from `first_bit` on, of a number that has `kWidth` bits in each of its parts.
template <int kWidth, class Parts>
constexpr uint32_t bits_from(const Parts& parts, int first_bit) {
  const size_t part = first_bit / kWidth;
  const uint64_t above = part + 1 < parts.size() ? parts[part + 1] : 0;
  return (above << kWidth | parts[part]) >> first_bit % kWidth;
}

template <class Modulus>
constexpr Digits<Modulus> to_digits(const Limbs<Modulus::kLimbs>& limbs) {
  Digits<Modulus> digits{};
  for (int i = 0; i < static_cast<int>(digits.size()); ++i)
    digits[i] = static_cast<int32_t>(bits_from<32>(limbs, kSteps * i) & kDigitMask);
  return digits;
}

// One row of the matrix that makes 30 steps at once: a new value is (u·f + v·g) / 2^30.
struct Row {
  int32_t u;
  int32_t v;
};

// The steps depend only on the low digits. `delta` is twice the paper's, and starts at a half.
GROTTO_INLINE std::array<Row, 2> take_steps(int32_t& delta, uint32_t f, uint32_t g) {
  Row to_f{1, 0};
  Row to_g{0, 1};
#pragma unroll 6
  for (int step = 0; step < kSteps; ++step) {
    const auto is_odd = static_cast<int32_t>(g & 1);
    const bool swaps = is_odd != 0 && delta > 0;
    const int32_t times = swaps ? -1 : is_odd;
    const uint32_t sum = g + times * f;
    const Row sum_row{to_g.u + times * to_f.u, to_g.v + times * to_f.v};
    f = swaps ? g : f;
    to_f = {2 * (swaps ? to_g.u : to_f.u), 2 * (swaps ? to_g.v : to_f.v)};
    delta = 2 + (swaps ? -delta : delta);
    g = sum >> 1;
    to_g = sum_row;
  }
  return {to_f, to_g};
}

// (u·x + v·y + multiple · modulus) / 2^30, which must be exact.
template <class Modulus>
GROTTO_INLINE Digits<Modulus> combine(Row row, const Digits<Modulus>& x, const Digits<Modulus>& y,
                                      int32_t multiple = 0) {
  constexpr Digits<Modulus> kModulus = to_digits<Modulus>(Modulus::value());
  Digits<Modulus> result;
  int64_t carry = 0;
#pragma unroll
  for (size_t i = 0; i < result.size(); ++i) {
    carry = multiply_add_signed(row.u, x[i], multiply_add_signed(row.v, y[i], carry));
    carry += int64_t{multiple} * kModulus[i];
    if (i > 0) result[i - 1] = static_cast<int32_t>(carry & kDigitMask);
    carry >>= kSteps;
  }
  result.back() = static_cast<int32_t>(carry);
  return result;
}

// The same in the field. The multiple adds between a half and one and a half moduli, which the
// digits have room for in every round.
template <class Modulus>
GROTTO_INLINE Digits<Modulus> combine_in_field(Row row, const Digits<Modulus>& x,
                                               const Digits<Modulus>& y) {
  constexpr uint32_t kHalf = 1U << (kSteps - 1);
  const uint32_t low = static_cast<uint32_t>(row.u) * x[0] + static_cast<uint32_t>(row.v) * y[0];
  const uint32_t multiple = ((low * Modulus::kNegatedInverse - kHalf) & kDigitMask) + kHalf;
  return combine<Modulus>(row, x, y, static_cast<int32_t>(multiple));
}

}  // namespace inversion

// A number below twice the modulus that is congruent to 1 / x, or to zero if x is zero.
template <class Modulus>
GROTTO_INLINE Limbs<Modulus::kLimbs> invert_integer(const Limbs<Modulus::kLimbs>& x) {
  using namespace inversion;
  // Throughout, 2^30 · f ≡ d·x and 2^30 · g ≡ e·x. The steps take g to 0 and f to ±1.
  Digits<Modulus> f = to_digits<Modulus>(Modulus::value());
  Digits<Modulus> g = to_digits<Modulus>(x);
  Digits<Modulus> d{};
  Digits<Modulus> e{0, 1};
  for (int32_t delta = 1, g_bits = 1; g_bits != 0;) {
    const auto [to_f, to_g] = take_steps(delta, f[0], g[0]);
    const auto next_f = combine<Modulus>(to_f, f, g);
    g = combine<Modulus>(to_g, f, g);
    f = next_f;
    const auto next_d = combine_in_field<Modulus>(to_f, d, e);
    e = combine_in_field<Modulus>(to_g, d, e);
    d = next_d;
    g_bits = 0;
#pragma unroll
    for (const int32_t digit : g) g_bits |= digit;
  }

  // One more division leaves little but the multiple of the modulus, so it brings d into range.
  d = combine_in_field<Modulus>({f.back() < 0 ? -1 : 1, 0}, d, d);
  Limbs<Modulus::kLimbs> inverse;
#pragma unroll
  for (int i = 0; i < Modulus::kLimbs; ++i) inverse[i] = bits_from<kSteps>(d, 32 * i);
  return inverse;
}

}  // namespace grotto::cuda

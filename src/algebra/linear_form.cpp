#include "algebra/linear_form.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <cstring>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace grotto {
namespace {

constexpr size_t kLimbs = Fr::kModulus.size();
constexpr std::array<unsigned, 4> kPieceStarts{0, 22, 43, 64};

#ifdef __x86_64__

using Pieces = decltype(LinearForm::Multiples::rows);

// Σ words of x · their multiples, with a lane for each piece of each limb.
[[gnu::target("avx2")]] inline Pieces sum_pieces(std::span<const LinearForm::Multiples> table,
                                                 const Fr* x) {
  const auto* words = reinterpret_cast<const uint8_t*>(x);
  __m256i sums[3] = {};
#pragma GCC unroll 2
  for (const LinearForm::Multiples& multiples : table) {
    const __m256i low = _mm256_broadcastd_epi32(_mm_loadu_si32(words));
    const __m256i high = _mm256_broadcastd_epi32(_mm_loadu_si32(words + sizeof(uint32_t)));
    words += sizeof(uint64_t);
#pragma GCC unroll 3
    for (size_t j = 0; j < 3; ++j) {
      // The multiplication reads each lane's low half, so loading one word on gives it the high.
      const auto* row = reinterpret_cast<const uint32_t*>(&multiples.rows[j]);
      sums[j] +=
          _mm256_mul_epu32(low, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row))) +
          _mm256_mul_epu32(high, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row + 1)));
    }
  }
  Pieces pieces;
  std::memcpy(pieces.data(), sums, sizeof(sums));
  return pieces;
}

// The sum is below 2^42 · r. One step of Montgomery's reduction divides it by 2^64, which leaves
// hardly more than r.
[[gnu::target("avx2")]] Fr sum_of_products(std::span<const LinearForm::Multiples> table,
                                           const Fr* x) {
  constexpr uint64_t kNegatedInverse = 0xfffffffeffffffff;  // -1 / r mod 2^64
  const Pieces pieces = sum_pieces(table, x);
  Fr::Limbs limbs{};
  uint64_t multiple = 0;  // Of r, which makes the low limb zero.
  __uint128_t joined = 0;
  __uint128_t reduced = 0;
#pragma GCC unroll 4
  for (size_t k = 0; k < kLimbs; ++k, joined >>= 64, reduced >>= 64) {
    joined += pieces[0][k] + (__uint128_t{pieces[1][k]} << kPieceStarts[1]) +
              (__uint128_t{pieces[2][k]} << kPieceStarts[2]);
    if (k == 0) multiple = static_cast<uint64_t>(joined) * kNegatedInverse;
    reduced += __uint128_t{multiple} * Fr::kModulus[k] + static_cast<uint64_t>(joined);
    limbs[k] = static_cast<uint64_t>(reduced);
  }
  const auto top = static_cast<uint64_t>(joined + reduced);

  // As one vector, so that the caller's copy does not stall on four narrow stores.
  Fr value;
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(&value),
                      _mm256_setr_epi64x(limbs[1], limbs[2], limbs[3], top));
  // blst's addition subtracts r from a sum that is not below it.
  if (top >= Fr::kModulus.back()) value += Fr();
  return value;
}

#endif

}  // namespace

LinearForm::LinearForm(std::vector<Fr> coefficients)
    : coefficients_(std::move(coefficients)), table_(kLimbs * size() + 1) {
  if (size() > kMaxSize) throw std::logic_error("a linear form is too long");
  for (size_t i = 0; i < size(); ++i) {
    Fr multiple = coefficients_[i] * Fr::power_of_two(64);  // Which the reduction takes out again.
    for (size_t word = 0; word < 2 * kLimbs; ++word, multiple *= Fr::power_of_two(32)) {
      const Fr::Limbs integer = multiple.limbs();
      auto& rows = table_[i * kLimbs + word / 2].rows;
      for (size_t j = 0; j < rows.size(); ++j) {
        const unsigned width = kPieceStarts[j + 1] - kPieceStarts[j];
        for (size_t k = 0; k < kLimbs; ++k) {
          rows[j][k] |= bits_of(integer, 64 * k + kPieceStarts[j], width) << word % 2 * 32;
        }
      }
    }
  }
}

Fr LinearForm::operator()(std::span<const Fr> x) const {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return sum_of_products({table_.data(), kLimbs * size()}, x.data());
#endif
  return std::inner_product(coefficients_.begin(), coefficients_.end(), x.begin(), Fr());
}

}  // namespace grotto

#include "algebra/fr_lanes.h"

#ifdef __x86_64__
#include <immintrin.h>
#define GROTTO_IFMA [[gnu::target("avx512f,avx512ifma")]]
#else
#define GROTTO_IFMA
#endif

#include <cstdlib>

namespace grotto {
namespace {

constexpr unsigned kLaneLimbBits = 52;
constexpr uint64_t kLaneLimbMask = (uint64_t{1} << kLaneLimbBits) - 1;
constexpr size_t kLaneLimbs = FrLanes::kLimbs;

// The same limb of all eight elements, with 12 bits to spare for carries.
using Column [[gnu::vector_size(64), gnu::may_alias]] = uint64_t;

FrLanes::Constant lane_limbs_of(const Fr::Limbs& integer) {
  FrLanes::Constant limbs{};
  for (size_t k = 0; k < kLaneLimbs; ++k)
    limbs[k] = bits_of(integer, k * kLaneLimbBits, kLaneLimbBits);
  return limbs;
}

const FrLanes::Constant kLaneModulus = lane_limbs_of(Fr::kModulus);

const Column* columns_of(const FrLanes& x) { return reinterpret_cast<const Column*>(&x); }

// Adds the product's low 52 bits to sums[0], and its high ones to sums[1].
GROTTO_IFMA inline void add_product([[maybe_unused]] Column* sums, [[maybe_unused]] const Column& x,
                                    [[maybe_unused]] const Column& y) {
#ifdef __x86_64__
  sums[0] = Column(_mm512_madd52lo_epu64(__m512i(sums[0]), __m512i(x), __m512i(y)));
  sums[1] = Column(_mm512_madd52hi_epu64(__m512i(sums[1]), __m512i(x), __m512i(y)));
#else
  std::abort();
#endif
}

GROTTO_IFMA inline void add_multiple(Column* sums, const FrLanes& x, const Column& factor) {
#pragma GCC unroll 5
  for (size_t k = 0; k < kLaneLimbs; ++k) add_product(sums + k, columns_of(x)[k], factor);
}

GROTTO_IFMA inline FrLanes carried(const Column* sums) {
  FrLanes result;
  Column carry{};
#pragma GCC unroll 5
  for (size_t k = 0; k < kLaneLimbs; ++k) {
    carry += sums[k];
    reinterpret_cast<Column*>(&result)[k] = carry & kLaneLimbMask;
    carry >>= kLaneLimbBits;
  }
  return result;
}

// Montgomery's reduction of ten columns.
GROTTO_IFMA inline FrLanes reduced(Column* sums) {
#pragma GCC unroll 5
  for (size_t i = 0; i < kLaneLimbs; ++i) {
    // -1 / r is -(2^32 + 1) modulo 2^52.
    const Column multiple = -(sums[i] + (sums[i] << 32));
#pragma GCC unroll 5
    for (size_t k = 0; k < kLaneLimbs; ++k)
      add_product(sums + i + k, multiple, Column{} + kLaneModulus[k]);
    sums[i + 1] += sums[i] >> kLaneLimbBits;
  }
  return carried(sums + kLaneLimbs);
}

GROTTO_IFMA FrLanes lane_dot(std::span<const FrLanes::Constant> coefficients, const FrLanes* x) {
  Column sums[2 * kLaneLimbs] = {};
  for (const FrLanes::Constant& coefficient : coefficients) {
#pragma GCC unroll 5
    for (size_t k = 0; k < kLaneLimbs; ++k) add_multiple(sums + k, *x, Column{} + coefficient[k]);
    ++x;
  }
  return reduced(sums);
}

GROTTO_IFMA FrLanes lane_product(const FrLanes& x, const FrLanes& y) {
  Column sums[2 * kLaneLimbs] = {};
#pragma GCC unroll 5
  for (size_t k = 0; k < kLaneLimbs; ++k) add_multiple(sums + k, x, columns_of(y)[k]);
  return reduced(sums);
}

GROTTO_IFMA FrLanes lane_sum(const FrLanes& x, const FrLanes& y) {
  Column sums[kLaneLimbs];
#pragma GCC unroll 5
  for (size_t k = 0; k < kLaneLimbs; ++k) sums[k] = columns_of(x)[k] + columns_of(y)[k];
  return carried(sums);
}

}  // namespace

bool FrLanes::is_supported() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512ifma");
#else
  return false;
#endif
}

FrLanes::Constant FrLanes::constant(const Fr& value) {
  static const Fr kRadix = Fr(2).pow(kLimbs * kLaneLimbBits);
  return lane_limbs_of((value * kRadix).limbs());
}

FrLanes FrLanes::of(const std::array<Fr, kCount>& values) {
  FrLanes lanes{};
  for (size_t lane = 0; lane < kCount; ++lane) {
    const Constant limbs = constant(values[lane]);
    for (size_t k = 0; k < kLimbs; ++k) lanes.limbs[k][lane] = limbs[k];
  }
  return lanes;
}

std::array<Fr, FrLanes::kCount> FrLanes::values() const {
  // Multiplying by the integer 1 takes R out, and leaves at most r, which Fr reads as zero.
  const FrLanes plain = dot(std::array<Constant, 1>{{{1}}}, this);
  std::array<Fr, kCount> values;
  for (size_t lane = 0; lane < kCount; ++lane) {
    Fr::Limbs integer{};
    for (size_t k = 0; k < integer.size(); ++k) {
      const size_t shift = k * (64 - kLaneLimbBits);
      integer[k] = plain.limbs[k][lane] >> shift | plain.limbs[k + 1][lane]
                                                       << (kLaneLimbBits - shift);
    }
    values[lane] = Fr(integer);
  }
  return values;
}

FrLanes FrLanes::dot(std::span<const Constant> coefficients, const FrLanes* x) {
  return lane_dot(coefficients, x);
}
FrLanes FrLanes::operator+(const FrLanes& other) const { return lane_sum(*this, other); }
FrLanes FrLanes::operator*(const FrLanes& other) const { return lane_product(*this, other); }

}  // namespace grotto

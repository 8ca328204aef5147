#pragma once

#include <array>
#include <span>

#include "algebra/fr.h"

namespace grotto {

// Eight elements of Fr side by side, for processors with AVX-512 IFMA. Each is five limbs of 52
// bits, in Montgomery form with R = 2^260, and is never fully reduced. R is 35 r, so values may
// grow to several times r: a sum of products Σ x·y comes out below r + Σ x·y / R.
struct alignas(64) FrLanes {
  static constexpr size_t kCount = 8;
  static constexpr size_t kLimbs = 5;

  // One element in the same form, to multiply every lane by.
  using Constant = std::array<uint64_t, kLimbs>;

  // If not, nothing else here may be called.
  static bool is_supported();

  static Constant constant(const Fr& value);
  static FrLanes of(const std::array<Fr, kCount>& values);
  std::array<Fr, kCount> values() const;

  // Σ coefficients[i] · x[i], for up to 64 terms.
  static FrLanes dot(std::span<const Constant> coefficients, const FrLanes* x);

  FrLanes operator+(const FrLanes& other) const;
  FrLanes operator*(const FrLanes& other) const;

  std::array<std::array<uint64_t, kCount>, kLimbs> limbs;
};

}  // namespace grotto

#include "algebra/linear_form.h"

#include <cstring>
#include <utility>

namespace grotto {
namespace {

constexpr size_t kLimbs = Fr::kModulus.size();
constexpr size_t kSteps = 2;
constexpr uint64_t kNegatedInverse = 0xfffffffeffffffff;  // -1 / r mod 2^64

// One column of a long multiplication, with the carries from those before it.
class ColumnSum {
 public:
  void add_product(uint64_t x, uint64_t y) {
    high_ += static_cast<uint64_t>(__builtin_add_overflow(low_, __uint128_t{x} * y, &low_));
  }

  uint64_t digit() const { return static_cast<uint64_t>(low_); }
  void carry() { low_ = low_ >> 64 | __uint128_t{std::exchange(high_, 0)} << 64; }

 private:
  __uint128_t low_ = 0;
  uint64_t high_ = 0;
};

uint64_t montgomery_limb(const Fr& x, size_t index) {
  uint64_t limb = 0;
  std::memcpy(&limb, reinterpret_cast<const uint8_t*>(&x) + index * sizeof(limb), sizeof(limb));
  return limb;
}

}  // namespace

LinearForm::LinearForm(std::vector<Fr> coefficients)
    : coefficients_(std::move(coefficients)), table_(kLimbs * size()) {
  for (size_t i = 0; i < size(); ++i) {
    Fr multiple = coefficients_[i] * Fr::power_of_two(64 * kSteps);
    for (size_t k = 0; k < kLimbs; ++k, multiple *= Fr::power_of_two(64)) {
      const Fr::Limbs limbs = multiple.limbs();
      for (size_t j = 0; j < kLimbs; ++j) table_[j * size() + i][k] = limbs[j];
    }
  }
}

// The products add up to less than 4 · size · 2^64 · r. Two steps of Montgomery's reduction, made
// column by column, divide that by the table's 2^128 and leave hardly more than r.
Fr LinearForm::operator()(std::span<const Fr> x) const {
  std::array<uint64_t, kSteps> multiple{};  // Of r, which makes the low limbs zero.
  Fr::Limbs result{};
  ColumnSum sum;
  const Fr::Limbs* entry = table_.data();
#pragma GCC unroll 6
  for (size_t column = 0; column < kSteps + kLimbs; ++column) {
    for (size_t i = 0; column < kLimbs && i < size(); ++i, ++entry) {
#pragma GCC unroll 4
      for (size_t k = 0; k < kLimbs; ++k) sum.add_product(montgomery_limb(x[i], k), (*entry)[k]);
    }
#pragma GCC unroll 4
    for (size_t i = 1; i < kLimbs; ++i) {
      if (i <= column && column - i < kSteps)
        sum.add_product(multiple[column - i], Fr::kModulus[i]);
    }
    if (column < kSteps) {
      multiple[column] = sum.digit() * kNegatedInverse;
      sum.add_product(multiple[column], Fr::kModulus[0]);
    } else {
      result[column - kSteps] = sum.digit();
    }
    sum.carry();
  }
  // blst's addition subtracts r from a sum that is not below it.
  const auto value = std::bit_cast<Fr>(result);
  return result.back() < Fr::kModulus.back() ? value : value + Fr();
}

}  // namespace grotto

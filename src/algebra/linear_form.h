#pragma once

#include <array>
#include <span>
#include <vector>

#include "algebra/fr.h"

namespace grotto {

// x → Σ coefficients[i] · x[i]. With AVX2 that is much quicker than multiplying and adding:
// each 32-bit word of x has a multiple of its coefficient that is reduced already, so the products
// are summed as integers and reduced once.
class LinearForm {
 public:
  static constexpr size_t kMaxSize = 128;  // More could overflow the 64-bit sums.

  // The multiples for one limb of x, its low word's in the low half of each lane and its high
  // word's in the high half. Lane k of row j holds piece j, of 21 or 22 bits, of their limb k.
  struct alignas(32) Multiples {
    std::array<Fr::Limbs, 3> rows;
  };

  LinearForm() = default;
  explicit LinearForm(std::vector<Fr> coefficients);

  size_t size() const { return coefficients_.size(); }
  const std::vector<Fr>& coefficients() const { return coefficients_; }

  // Of the first size() elements of `x`.
  Fr operator()(std::span<const Fr> x) const;

 private:
  std::vector<Fr> coefficients_;
  std::vector<Multiples> table_;  // With a spare entry, since loads reach one word past their own.
};

}  // namespace grotto

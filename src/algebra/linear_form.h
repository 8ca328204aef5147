#pragma once

#include <span>
#include <vector>

#include "algebra/fr.h"

namespace grotto {

// x → Σ coefficients[i] · x[i], at less than half the cost of multiplying and adding. Each limb of
// x has a multiple of its coefficient that is reduced already, so the sum needs little reducing.
class LinearForm {
 public:
  LinearForm() = default;
  explicit LinearForm(std::vector<Fr> coefficients);

  size_t size() const { return coefficients_.size(); }
  const std::vector<Fr>& coefficients() const { return coefficients_; }

  // Of the first size() elements of `x`.
  Fr operator()(std::span<const Fr> x) const;

 private:
  std::vector<Fr> coefficients_;
  // Limb j of coefficients[i] · 2^(64·k + 128) mod r is table_[j · size + i][k].
  std::vector<Fr::Limbs> table_;
};

}  // namespace grotto

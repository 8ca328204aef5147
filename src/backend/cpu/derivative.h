#pragma once

#include "backend/cpu/quotient.h"

namespace grotto::cpu {

// Finds the scalars for a derived key's section G, in four transforms. D takes a polynomial's
// values on the domain to those of X·d/dX of it.
class Derivative {
 public:
  explicit Derivative(const Domain& domain) : domain_(domain), ntt_(domain, Fr::one()) {}

  // x ∘ Dy + y ∘ Dx in row order, for x = a - a₀ and y = b - b₀. The padding rows give zeros.
  LargeArray<Fr> operator()(RowValues rows, const RowValues& reference) const;

 private:
  void differentiate(std::span<Fr> values) const;

  Domain domain_;
  Ntt ntt_;
};

}  // namespace grotto::cpu

// Transforms between a polynomial's values on a domain, in natural order, and its coefficients, in
// bit-reversed order. Neither direction needs a reordering pass.
#pragma once

#include <span>
#include <vector>

#include "algebra/domain.h"

namespace grotto::cpu {

class Ntt {
 public:
  // Over the points shift · ω^i.
  Ntt(const Domain& domain, const Fr& shift);

  void evaluate(std::span<Fr> coefficients) const;

  // The coefficients come out multiplied by `scale`.
  void interpolate(std::span<Fr> values, const Fr& scale = Fr::one()) const;

 private:
  // Entry m + i is the i-th point of the size-2m transform, for each power of two m.
  std::vector<Fr> twiddles_;
  std::vector<Fr> inverse_twiddles_;
};

}  // namespace grotto::cpu

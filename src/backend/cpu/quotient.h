#pragma once

#include "backend/cpu/ntt.h"
#include "r1cs/witness.h"

namespace grotto::cpu {

// A·z and B·z, padded with zeros to the size of the domain.
struct RowValues {
  LargeArray<Fr> a;
  LargeArray<Fr> b;
};

RowValues evaluate_rows(const Circuit& circuit, const Witness& witness);

// Finds h = (a·b - c) / Z, where c agrees with a·b on the domain.
class Quotient {
 public:
  explicit Quotient(const Domain& domain);

  // The coefficients of h, in bit-reversed order.
  LargeArray<Fr> operator()(RowValues rows) const;

 private:
  Ntt on_domain_;
  Ntt on_coset_;
  Fr inverse_z_on_coset_;
};

}  // namespace grotto::cpu

#pragma once

#include "base/pages.h"
#include "r1cs/circuit.h"

namespace grotto {

// Each variable's three polynomials, evaluated at one point. u_i is the polynomial that runs
// through column i of A over the domain; v_i and w_i are the same for B and C.
struct QapValues {
  LargeArray<Fr> u;
  LargeArray<Fr> v;
  LargeArray<Fr> w;
};

// `tau` must lie outside the domain.
QapValues evaluate_qap(const Circuit& circuit, const Fr& tau);

}  // namespace grotto

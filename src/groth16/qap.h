#pragma once

#include "base/os/pages.h"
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

// L_i(τ) for each row i, where L_i is 1 at that row and 0 on the rest of the domain.
LargeArray<Fr> lagrange_values(const Circuit& circuit, const Fr& tau);

// The matrix's transpose times `weights`: it takes a value for each row to one for each variable.
LargeArray<Fr> column_values(const Circuit& circuit, Matrix matrix, std::span<const Fr> weights);

}  // namespace grotto

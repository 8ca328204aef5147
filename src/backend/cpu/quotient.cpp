#include "backend/cpu/quotient.h"

#include "base/parallel.h"
#include "r1cs/row_values.h"

namespace grotto::cpu {
namespace {

void for_each_index(size_t count, const auto& body) {
  parallel_ranges(count, 1 << 14, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) body(i);
  });
}

}  // namespace

RowValues evaluate_rows(const Circuit& circuit, const Witness& witness) {
  const size_t size = circuit.domain().size();
  return {evaluate_side(circuit, witness, Side::a, size),
          evaluate_side(circuit, witness, Side::b, size)};
}

Quotient::Quotient(const Domain& domain)
    : on_domain_(domain, Fr::one()),
      on_coset_(domain, Domain::coset_shift()),
      inverse_z_on_coset_(domain.vanishing_at(Domain::coset_shift()).inverse()) {}

// Z is the constant g^n - 1 on the coset, so interpolating a·b = c + Z·h there gives the
// coefficients of c + (g^n - 1)·h. That takes six transforms, as c is never needed on the coset.
LargeArray<Fr> Quotient::operator()(RowValues rows) const {
  LargeArray<Fr>& a = rows.a;
  LargeArray<Fr>& b = rows.b;
  LargeArray<Fr> c(a.size());
  for_each_index(c.size(), [&](size_t i) { c[i] = a[i] * b[i]; });
  on_domain_.interpolate(c, inverse_z_on_coset_);

  for (LargeArray<Fr>* values : {&a, &b}) {
    on_domain_.interpolate(*values);
    on_coset_.evaluate(*values);
  }
  for_each_index(a.size(), [&](size_t i) { a[i] *= b[i]; });
  on_coset_.interpolate(a, inverse_z_on_coset_);

  for_each_index(a.size(), [&](size_t i) { a[i] -= c[i]; });
  return std::move(a);
}

}  // namespace grotto::cpu

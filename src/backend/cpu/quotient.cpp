#include "backend/cpu/quotient.h"

#include "base/parallel.h"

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
  RowValues rows{LargeArray<Fr>(size), LargeArray<Fr>(size)};
  parallel_for(circuit.placements.size(), [&](size_t index) {
    const Placement& placement = circuit.placements[index];
    const Block& block = circuit.blocks[placement.block];
    for (uint32_t row = 0; row < block.row_count(); ++row) {
      const size_t i = placement.first_row + row;
      rows.a[i] = witness.evaluate(circuit, placement, block.shortest_a(row));
      rows.b[i] = witness.evaluate(circuit, placement, block.row(row, Matrix::b));
    }
  });
  return rows;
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

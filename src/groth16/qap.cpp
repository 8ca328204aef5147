#include "groth16/qap.h"

#include "algebra/batch_inverse.h"
#include "base/parallel.h"

namespace grotto {

// L_i(τ) = Z(τ) / n · ω^i / (τ - ω^i)
LargeArray<Fr> lagrange_values(const Circuit& circuit, const Fr& tau) {
  const Domain domain = circuit.domain();
  const Fr scale = domain.vanishing_at(tau) * Fr(domain.size()).inverse();
  const Fr step = domain.root().inverse();
  LargeArray<Fr> values(circuit.row_count);
  parallel_ranges(values.size(), 1 << 14, [&](size_t begin, size_t end) {
    const auto range = std::span(values).subspan(begin, end - begin);
    Fr ratio = tau * step.pow(begin);  // τ / ω^i
    for (Fr& value : range) {
      value = ratio - Fr::one();
      ratio *= step;
    }
    invert_all(range);
    for (Fr& value : range) value *= scale;
  });
  return values;
}

LargeArray<Fr> column_values(const Circuit& circuit, Matrix matrix, std::span<const Fr> weights) {
  // Placements share only what is wired to their ports, so those sums are gathered afterwards.
  LargeArray<Fr> by_variable(circuit.variable_count());
  LargeArray<Fr> by_port(circuit.ports.size());
  parallel_for(circuit.placements.size(), [&](size_t index) {
    const Placement& placement = circuit.placements[index];
    const Block& block = circuit.blocks[placement.block];
    for (uint32_t row = 0; row < block.row_count(); ++row) {
      const Fr& weight = weights[placement.first_row + row];
      for (const Term& term : block.row(row, matrix)) {
        Fr& sum = (term.wire & Term::kPortFlag) != 0
                      ? by_port[placement.first_port + (term.wire ^ Term::kPortFlag)]
                      : by_variable[placement.first_variable + term.wire];
        sum += term.coefficient == Term::kUnitCoefficient
                   ? weight
                   : weight * circuit.coefficients[term.coefficient];
      }
    }
  });
  for (size_t port = 0; port < by_port.size(); ++port)
    by_variable[circuit.ports[port]] += by_port[port];
  return by_variable;
}

QapValues evaluate_qap(const Circuit& circuit, const Fr& tau) {
  const LargeArray<Fr> lagrange = lagrange_values(circuit, tau);
  return {column_values(circuit, Matrix::a, lagrange), column_values(circuit, Matrix::b, lagrange),
          column_values(circuit, Matrix::c, lagrange)};
}

}  // namespace grotto

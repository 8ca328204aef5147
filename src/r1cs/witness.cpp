#include "r1cs/witness.h"

namespace grotto {

Fr Witness::evaluate(const Circuit& circuit, const Placement& placement,
                     std::span<const Term> terms) const {
  Fr sum;
  for (const Term& term : terms) {
    const uint32_t variable = circuit.variable(placement, term);
    const Fr& coefficient = circuit.coefficients[term.coefficient];
    if (bits.test(variable)) {
      sum += coefficient;
    } else if (circuit.fields.contains(variable)) {
      sum += coefficient * fields[circuit.fields.rank(variable)];
    }
  }
  return sum;
}

std::optional<uint32_t> first_unsatisfied_row(const Circuit& circuit, const Witness& witness) {
  for (const Placement& placement : circuit.placements) {
    const Block& block = circuit.blocks[placement.block];
    for (uint32_t row = 0; row < block.row_count(); ++row) {
      const auto value = [&](Matrix matrix) {
        return witness.evaluate(circuit, placement, block.row(row, matrix));
      };
      if (value(Matrix::a) * value(Matrix::b) != value(Matrix::c)) return placement.first_row + row;
    }
  }
  return std::nullopt;
}

}  // namespace grotto

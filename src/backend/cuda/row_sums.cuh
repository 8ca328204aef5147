// Evaluating one row of a circuit, straight from a packed witness.
#pragma once

#include "backend/cuda/arithmetic/field.cuh"
#include "backend/cuda/bits.cuh"
#include "backend/plan/chunks.h"

namespace grotto::cuda {

// The variables of a witness whose field values are on the card for some band of rows.
struct WitnessView {
  const uint64_t* bits;
  const Scalar* fields;
  uint32_t input_count;
  uint32_t skipped_fields;  // Between the inputs and those of the band.

  static WitnessView of(const DeviceCircuit& circuit, const DeviceWitness& witness,
                        const RowBand& band) {
    return {witness.bits.data, witness.fields.as<Scalar>(), circuit.input_count,
            band.fields.first - circuit.input_count};
  }

  // 1 if the variable is the constant or a bit that is set, and otherwise 0.
  GROTTO_INLINE int bit(uint32_t variable) const {
    return variable == 0 || test_bit(bits, variable) ? 1 : 0;
  }

  GROTTO_INLINE Scalar field(uint32_t rank) const {
    return fields[rank < input_count ? rank : rank - skipped_fields];
  }
};

// A witness less a reference, all of whose field values are on the card.
struct DifferenceView {
  WitnessView witness;
  WitnessView reference;

  GROTTO_INLINE int bit(uint32_t variable) const {
    return witness.bit(variable) - reference.bit(variable);
  }

  GROTTO_INLINE Scalar field(uint32_t rank) const {
    return witness.field(rank) - reference.field(rank);
  }
};

struct RowSides {
  Scalar a;
  Scalar b;
};

template <class Variables>
struct RowSums {
  DeviceCircuit circuit;
  Variables variables;

  // Zeros for the rows that pad the domain.
  GROTTO_INLINE RowSides operator()(uint32_t row) const {
    if (row >= circuit.row_count) return {};
    const Placement placement = placement_of(row);
    return {sum(placement, row, Matrix::a), sum(placement, row, Matrix::b)};
  }

  // Only for a row of the circuit, and for A or B.
  GROTTO_INLINE Scalar operator()(uint32_t row, Matrix side) const {
    return sum(placement_of(row), row, side);
  }

 private:
  // The last that starts at or before the row.
  GROTTO_INLINE Placement placement_of(uint32_t row) const {
    uint32_t first = 0;
    for (uint32_t count = circuit.placements.size; count > 1; count -= count / 2) {
      if (circuit.placements.data[first + count / 2].first_row <= row) first += count / 2;
    }
    return circuit.placements.data[first];
  }

  GROTTO_INLINE Scalar sum(const Placement& placement, uint32_t row, Matrix side) const {
    const uint32_t* starts =
        &circuit.term_starts
             .data[placement.block + 2 * (row - placement.first_row) + static_cast<uint32_t>(side)];
    const auto* coefficients = reinterpret_cast<const Scalar*>(circuit.coefficients.data);
    Scalar total{};
    for (uint32_t i = starts[0], end = starts[1]; i < end; ++i) {
      const Term term = circuit.terms.data[i];
      const uint32_t variable =
          (term.wire & Term::kPortFlag) != 0
              ? circuit.ports.data[placement.first_port + (term.wire ^ Term::kPortFlag)]
              : placement.first_variable + term.wire;
      if (const int bit = variables.bit(variable); bit != 0) {
        const Scalar coefficient = coefficients[term.coefficient];
        total = bit > 0 ? total + coefficient : total - coefficient;
      } else if (variable != 0 && contains(circuit.fields, variable)) {
        const Scalar value = variables.field(rank(circuit.fields, variable));
        total = total + (term.coefficient == Term::kUnitCoefficient
                             ? value
                             : value * coefficients[term.coefficient]);
      }
    }
    return total;
  }
};

}  // namespace grotto::cuda

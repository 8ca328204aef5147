#include "backend/cuda/rows.h"

#include "backend/cuda/arithmetic/field.cuh"
#include "backend/cuda/bits.cuh"
#include "backend/cuda/launch.cuh"

namespace grotto::cuda {
namespace {

struct FlatRows {
  std::vector<Term> terms;
  std::vector<uint32_t> term_starts{0};
  std::vector<uint32_t> block_starts;

  explicit FlatRows(const Circuit& circuit) {
    for (const Block& block : circuit.blocks) {
      block_starts.push_back(term_starts.size() - 1);
      for (uint32_t row = 0; row < block.row_count(); ++row) {
        for (const auto side : {block.shortest_a(row), block.row(row, Matrix::b)}) {
          terms.insert(terms.end(), side.begin(), side.end());
          term_starts.push_back(terms.size());
        }
      }
    }
  }
};

struct EvaluateRow {
  DeviceCircuit circuit;
  RowWindow window;
  const Scalar* coefficients;
  const uint64_t* bits;
  const Scalar* fields;
  Scalar* a;
  Scalar* b;  // If null, `a` gets the product.

  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t row = window.rows.first + i;
    Scalar a_value{};
    Scalar b_value{};
    if (row < circuit.row_count) {
      const Placement placement = placement_of(row);
      const uint32_t* starts =
          &circuit.term_starts.data[placement.block + 2 * (row - placement.first_row)];
      a_value = sum(placement, starts[0], starts[1]);
      b_value = sum(placement, starts[1], starts[2]);
    }
    if (b == nullptr) {
      a[row] = a_value * b_value;
    } else {
      a[row] = a_value;
      b[row] = b_value;
    }
  }

  GROTTO_INLINE Scalar field_value(uint32_t variable) const {
    if (variable < circuit.input_count) return fields[variable];
    return fields[circuit.input_count + rank(circuit.fields, variable) - window.fields.first];
  }

  // The last that starts at or before the row.
  GROTTO_INLINE Placement placement_of(uint32_t row) const {
    uint32_t first = 0;
    for (uint32_t count = circuit.placements.size; count > 1; count -= count / 2) {
      if (circuit.placements.data[first + count / 2].first_row <= row) first += count / 2;
    }
    return circuit.placements.data[first];
  }

  GROTTO_INLINE Scalar sum(const Placement& placement, uint32_t begin, uint32_t end) const {
    Scalar total{};
    for (uint32_t i = begin; i < end; ++i) {
      const Term term = circuit.terms.data[i];
      const uint32_t variable =
          (term.wire & Term::kPortFlag) != 0
              ? circuit.ports.data[placement.first_port + (term.wire ^ Term::kPortFlag)]
              : placement.first_variable + term.wire;
      if (variable == 0 || test_bit(bits, variable)) {
        total = total + coefficients[term.coefficient];
      } else if (contains(circuit.fields, variable)) {
        const Scalar value = field_value(variable);
        total = total + (term.coefficient == Term::kUnitCoefficient
                             ? value
                             : value * coefficients[term.coefficient]);
      }
    }
    return total;
  }
};

}  // namespace

DeviceCircuit DeviceCircuit::take(Arena& arena, const Circuit& circuit) {
  const FlatRows rows(circuit);
  return {.row_count = circuit.row_count,
          .input_count = circuit.input_count,
          .coefficients = arena.take<Fr>(circuit.coefficients.size()),
          .terms = arena.take<Term>(rows.terms.size()),
          .term_starts = arena.take<uint32_t>(rows.term_starts.size()),
          .placements = arena.take<Placement>(circuit.placements.size()),
          .ports = arena.take<uint32_t>(circuit.ports.size()),
          .fields = DeviceIndexSet::take(arena, circuit.variable_count())};
}

void DeviceCircuit::upload(Transfer& transfer, const Circuit& circuit) const {
  const FlatRows rows(circuit);
  std::vector<Placement> flat_placements = circuit.placements;
  for (Placement& placement : flat_placements) placement.block = rows.block_starts[placement.block];

  transfer.upload(circuit.coefficients, coefficients);
  transfer.upload(rows.terms, terms);
  transfer.upload(rows.term_starts, term_starts);
  transfer.upload(flat_placements, placements);
  transfer.upload(circuit.ports, ports);
  fields.upload(transfer, circuit.fields);
}

void evaluate_rows(const Stream& stream, const DeviceCircuit& circuit, const DeviceWitness& witness,
                   const RowWindow& window, const RowVectors& vectors) {
  launch(stream, window.rows.count,
         EvaluateRow{circuit, window, circuit.coefficients.as<Scalar>(), witness.bits.data,
                     witness.fields.as<Scalar>(), vectors.a.as<Scalar>(), vectors.b.as<Scalar>()});
}

}  // namespace grotto::cuda

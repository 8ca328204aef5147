#include "backend/cuda/quotient/rows.h"

#include "backend/cuda/quotient/row_sums.cuh"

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
  RowSums<WitnessView> sums;
  Scalar* a;
  Scalar* b;  // If null, `a` gets the product.

  GROTTO_INLINE void operator()(const Row& row) const {
    const Scalar in_a = sums(row, Matrix::a);
    const Scalar in_b = sums(row, Matrix::b);
    if (!row.is_in_band) return;
    if (b == nullptr) {
      a[row.index] = in_a * in_b;
    } else {
      a[row.index] = in_a;
      b[row.index] = in_b;
    }
  }
};

}  // namespace

void upload(Transfer& transfer, const IndexSet& set, const DeviceIndexSet& to) {
  transfer.upload(set.words(), to.words);
  transfer.upload(set.word_ranks(), to.word_ranks);
}

void send(Transfer& transfer, const Stream& stream, const Witness& witness,
          const DeviceWitness& to) {
  transfer.send(stream, witness.bits.words(), to.bits);
  transfer.send(stream, witness.fields, to.fields);
}

void upload(Transfer& transfer, const Circuit& circuit, const DeviceCircuit& to) {
  const FlatRows rows(circuit);
  std::vector<Placement> flat_placements = circuit.placements;
  for (Placement& placement : flat_placements) placement.block = rows.block_starts[placement.block];

  transfer.upload(circuit.coefficients, to.coefficients);
  transfer.upload(rows.terms, to.terms);
  transfer.upload(rows.term_starts, to.term_starts);
  transfer.upload(flat_placements, to.placements);
  transfer.upload(circuit.ports, to.ports);
  upload(transfer, circuit.fields, to.fields);
}

void evaluate_rows(const Stream& stream, const DeviceCircuit& circuit, const DeviceWitness& witness,
                   const RowBand& band, const RowVectors& vectors) {
  launch_for_rows(stream, band.rows,
                  EvaluateRow{{circuit, WitnessView::of(circuit, witness, band)},
                              vectors.a.as<Scalar>(),
                              vectors.b.as<Scalar>()});
}

}  // namespace grotto::cuda

#include "backend/cuda/derivative.h"

#include "backend/cuda/launch.cuh"
#include "backend/cuda/row_sums.cuh"

namespace grotto::cuda {
namespace {

struct ChangeInRows {
  RowSums<DifferenceView> differences;
  uint32_t first_row;
  Scalar* x;
  Scalar* y;
  uint32_t* changed;  // The bitmap's words, in halves.

  static ChangeInRows of(const Derivative& work, const RowBand& band) {
    const DeviceCircuit& circuit = work.circuit;
    const RowBand whole{.fields = {circuit.input_count, 0}};
    return {{circuit,
             {WitnessView::of(circuit, work.witness, band),
              WitnessView::of(circuit, work.tables.reference, whole)}},
            band.rows.first,
            work.vectors.a.as<Scalar>(),
            work.vectors.b.as<Scalar>(),
            work.changed_rows.holding<uint32_t>().data};
  }
};

struct SubtractReference : ChangeInRows {
  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t row = first_row + i;
    const RowSides change = differences(row);
    x[row] = change.a;
    y[row] = change.b;
    if (!change.a.is_zero() || !change.b.is_zero()) atomicOr(&changed[row / 32], 1U << row % 32);
  }
};

// By now the two vectors hold Dx and Dy.
struct CombineDerivatives : ChangeInRows {
  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t row = first_row + i;
    if (row >= differences.circuit.row_count || (changed[row / 32] >> row % 32 & 1) == 0) return;
    const RowSides change = differences(row);
    x[row] = change.a * y[row] + change.b * x[row];
  }
};

}  // namespace

void upload(Transfer& transfer, const Witness& reference, const DerivativeTables& tables) {
  upload(transfer, tables.from_domain);
  upload(transfer, tables.to_domain);
  send(transfer, transfer.stream(), reference, tables.reference);
}

void Derivative::subtract_reference() const {
  stream.fill(changed_rows.bytes(), 0);
  for_each_band([&](const RowBand& band) {
    launch(stream, band.rows.count, SubtractReference{ChangeInRows::of(*this, band)});
  });
}

void Derivative::find_scalars() const {
  for (const DeviceSpan<Fr>& values : {vectors.a, vectors.b})
    differentiate(stream, tables.from_domain, tables.to_domain, values);
  for_each_band([&](const RowBand& band) {
    launch(stream, band.rows.count, CombineDerivatives{ChangeInRows::of(*this, band)});
  });
}

// `differentiate` leaves a factor of n / 2^32, and a Montgomery form that is read as an integer has
// one of 2^256.
Fr Derivative::scale(const Domain& domain) { return Fr(domain.size()) * Fr::power_of_two(224); }

}  // namespace grotto::cuda

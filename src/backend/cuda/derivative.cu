#include "backend/cuda/derivative.h"

#include "backend/cuda/launch.cuh"
#include "backend/cuda/row_sums.cuh"

namespace grotto::cuda {
namespace {

struct ChangeInRows {
  RowSums<DifferenceView> differences;
  uint32_t first_row;
  Scalar* vector;
  DeviceIndexSet changed;

  static ChangeInRows of(const Derivative& work, const RowBand& band) {
    const DeviceCircuit& circuit = work.circuit;
    const RowBand whole{.fields = {circuit.input_count, 0}};
    return {{circuit,
             {WitnessView::of(circuit, work.witness, band),
              WitnessView::of(circuit, work.tables.reference, whole)}},
            band.rows.first,
            work.vector.as<Scalar>(),
            work.changed_rows};
  }

  GROTTO_INLINE bool has_changed(uint32_t row) const {
    return row < differences.circuit.row_count && contains(changed, row);
  }
};

struct SubtractReference : ChangeInRows {
  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t row = first_row + i;
    const RowSides change = differences(row);
    vector[row] = change.a;
    if (!change.a.is_zero() || !change.b.is_zero())
      atomicOr(reinterpret_cast<uint32_t*>(changed.words.data) + row / 32, 1U << row % 32);
  }
};

// The scalars of the changed rows within a range.
struct ScalarList : ChangeInRows {
  IndexRange rows;
  Scalar* scalars;

  GROTTO_INLINE bool lists(uint32_t row) const { return row - rows.first < rows.count; }
  GROTTO_INLINE Scalar& scalar_of(uint32_t row) const {
    return scalars[rank(changed, row) - changed.word_ranks.data[rows.first / 64]];
  }
};

// Starts each scalar with y ∘ Dx, and puts y in the place of Dx.
struct ExchangeForY : ScalarList {
  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t row = first_row + i;
    Scalar y{};
    if (has_changed(row)) {
      y = differences(row, Matrix::b);
      if (lists(row)) scalar_of(row) = y * vector[row];
    }
    vector[row] = y;
  }
};

struct AddXTimesDy : ScalarList {
  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t row = first_row + i;
    if (!lists(row) || !has_changed(row)) return;
    const Scalar x = differences(row, Matrix::a);
    if (x.is_zero()) return;
    Scalar& scalar = scalar_of(row);
    scalar = scalar + x * vector[row];
  }
};

}  // namespace

void upload(Transfer& transfer, const Witness& reference, const DerivativeTables& tables) {
  upload(transfer, tables.from_domain);
  upload(transfer, tables.to_domain);
  send(transfer, transfer.stream(), reference, tables.reference);
}

void Derivative::subtract_reference() const {
  stream.fill(changed_rows.words.bytes(), 0);
  for_each_band([&](const RowBand& band) {
    launch(stream, band.rows.count, SubtractReference{ChangeInRows::of(*this, band)});
  });
}

void Derivative::differentiate() const {
  cuda::differentiate(stream, tables.from_domain, tables.to_domain, vector);
}

void Derivative::find_scalars(IndexRange rows, DeviceSpan<Fr> scalars) const {
  const auto list_for = [&](const RowBand& band) {
    return ScalarList{ChangeInRows::of(*this, band), rows, scalars.as<Scalar>()};
  };
  for_each_band(
      [&](const RowBand& band) { launch(stream, band.rows.count, ExchangeForY{list_for(band)}); });
  differentiate();
  for_each_band(
      [&](const RowBand& band) { launch(stream, band.rows.count, AddXTimesDy{list_for(band)}); });
}

// `differentiate` leaves a factor of n / 2^32, and a Montgomery form that is read as an integer has
// one of 2^256.
Fr Derivative::scale(const Domain& domain) { return Fr(domain.size()) * Fr::power_of_two(224); }

}  // namespace grotto::cuda

#include "backend/cuda/quotient/derivative.h"

#include "backend/cuda/quotient/row_sums.cuh"

namespace grotto::cuda {
namespace {

struct ChangeInRows {
  RowSums<DifferenceView> sums;
  Scalar* vector;
  DeviceIndexSet changed;

  static ChangeInRows of(const Derivative& work, const RowBand& band) {
    const DeviceCircuit& circuit = work.circuit;
    const RowBand whole{.fields = {circuit.input_count, 0}};
    return {{circuit,
             {WitnessView::of(circuit, work.witness, band),
              WitnessView::of(circuit, work.tables.reference, whole)}},
            work.vector.as<Scalar>(),
            work.changed_rows};
  }

  GROTTO_INLINE bool has_changed(const Row& row) const {
    return row.term_starts != nullptr && contains(changed, row.index);
  }
};

struct SubtractReference : ChangeInRows {
  GROTTO_INLINE void operator()(const Row& row) const {
    const Scalar x = sums(row, Matrix::a);
    if (row.is_in_band) vector[row.index] = x;
    const bool is_same_in_a = x.is_zero();
    const Scalar y = sums(row, Matrix::b, is_same_in_a);
    const uint32_t marks = warp_ballot(!is_same_in_a || !y.is_zero());
    if (warp_lane() == 0 && marks != 0) {
      atomicOr(reinterpret_cast<uint32_t*>(changed.words.data) + row.index / 32,
               marks << row.index % 32);
    }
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
  GROTTO_INLINE void operator()(const Row& row) const {
    const bool is_changed = has_changed(row);
    const bool is_listed = is_changed && lists(row.index);
    const Scalar dx = is_listed ? vector[row.index] : Scalar{};
    const Scalar y = sums(row, Matrix::b, is_changed);
    if (is_listed) scalar_of(row.index) = y * dx;
    if (row.is_in_band) vector[row.index] = y;
  }
};

struct AddXTimesDy : ScalarList {
  GROTTO_INLINE void operator()(const Row& row) const {
    const Scalar x = sums(row, Matrix::a, has_changed(row) && lists(row.index));
    if (x.is_zero()) return;
    Scalar& scalar = scalar_of(row.index);
    const Scalar y_times_dx = scalar;
    scalar = y_times_dx + x * vector[row.index];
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
    launch_for_rows(stream, band.rows, SubtractReference{ChangeInRows::of(*this, band)});
  });
}

void Derivative::differentiate() const {
  cuda::differentiate(stream, tables.from_domain, tables.to_domain, vector);
}

void Derivative::find_scalars(IndexRange rows, DeviceSpan<Fr> scalars) const {
  const auto list_for = [&](const RowBand& band) {
    return ScalarList{ChangeInRows::of(*this, band), rows, scalars.as<Scalar>()};
  };
  for_each_band([&](const RowBand& band) {
    launch_for_rows(stream, band.rows, ExchangeForY{list_for(band)});
  });
  differentiate();
  for_each_band([&](const RowBand& band) {
    launch_for_rows(stream, band.rows, AddXTimesDy{list_for(band)});
  });
}

// `differentiate` leaves a factor of n / 2^32, and a Montgomery form that is read as an integer has
// one of 2^256.
Fr Derivative::scale(const Domain& domain) { return Fr(domain.size()) * Fr::power_of_two(224); }

}  // namespace grotto::cuda

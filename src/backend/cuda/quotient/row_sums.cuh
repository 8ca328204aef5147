// Evaluating the rows of a circuit, straight from a packed witness.
#pragma once

#include "backend/cuda/arithmetic/bits.cuh"
#include "backend/cuda/arithmetic/field.cuh"
#include "backend/cuda/runtime/launch.cuh"
#include "backend/cuda/runtime/warp.cuh"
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

// A row, and where its terms are. All the threads of a warp have neighbouring rows and make the
// same calls, so a thread whose row is outside the band has one too, with no terms.
struct Row {
  uint32_t index;
  bool is_in_band;
  const uint32_t* term_starts;  // Null also for the rows that pad the domain.
  uint32_t first_variable;
  uint32_t first_port;
};

template <class Variables>
struct RowSums {
  DeviceCircuit circuit;
  Variables variables;

  // The value of the row's A or B side, or zero if this thread does not want it.
  GROTTO_INLINE Scalar operator()(const Row& row, Matrix side, bool is_wanted = true) const {
    Terms own{0, 0, row.first_variable, row.first_port};
    if (is_wanted && row.term_starts != nullptr) {
      own.begin = row.term_starts[static_cast<uint32_t>(side)];
      own.end = row.term_starts[static_cast<uint32_t>(side) + 1];
    }
    // SHA-256 has a row of 250 terms among every thousand short ones. The whole warp sums such a
    // row, since it would otherwise wait for one thread.
    const bool is_long = own.end - own.begin > kMostTermsForOneThread;
    Scalar total = is_long ? Scalar{} : sum(own, 1);
    for (uint32_t lanes = warp_ballot(is_long); lanes != 0; lanes &= lanes - 1) {
      const unsigned owner = __popc(~lanes & (lanes - 1));
      Terms shared = warp_broadcast(own, owner);
      shared.begin += warp_lane();
      const Scalar whole = warp_sum(sum(shared, kWarpSize));
      if (warp_lane() == owner) total = whole;
    }
    return total;
  }

 private:
  static constexpr uint32_t kMostTermsForOneThread = 96;

  struct Terms {
    uint32_t begin;
    uint32_t end;
    uint32_t first_variable;
    uint32_t first_port;
  };

  GROTTO_INLINE Scalar sum(const Terms& terms, uint32_t stride) const {
    const auto* coefficients = reinterpret_cast<const Scalar*>(circuit.coefficients.data);
    Scalar total{};
#pragma unroll 1
    for (uint32_t i = terms.begin; i < terms.end; i += stride) {
      const Term term = circuit.terms.data[i];
      const uint32_t variable =
          (term.wire & Term::kPortFlag) != 0
              ? circuit.ports.data[terms.first_port + (term.wire ^ Term::kPortFlag)]
              : terms.first_variable + term.wire;
      const bool is_field = contains(circuit.fields, variable) && variable != 0;
      if (const int bit = variables.bit(variable); bit != 0) {
        const Scalar coefficient = coefficients[term.coefficient];
        total = bit > 0 ? total + coefficient : total - coefficient;
      } else if (is_field) {
        const Scalar value = variables.field(rank(circuit.fields, variable));
        total = total + (term.coefficient == Term::kUnitCoefficient
                             ? value
                             : value * coefficients[term.coefficient]);
      }
    }
    return total;
  }
};

// A block takes so many consecutive rows, so that a thread seldom has to search for a placement.
constexpr uint32_t kRowsInBlock = 2048;
constexpr unsigned kRowThreads = 128;

template <class Body>
__global__ void __launch_bounds__(kRowThreads, 8) for_each_row(IndexRange band, Body body) {
  const DeviceCircuit& circuit = body.sums.circuit;
  const uint32_t first_row = (band.first / kRowsInBlock + blockIdx.x) * kRowsInBlock;
  const Placement* placement = circuit.placements.data;
  const Placement* const last = placement + circuit.placements.size - 1;
  for (uint32_t count = circuit.placements.size; count > 1; count -= count / 2) {
    if (placement[count / 2].first_row <= first_row) placement += count / 2;
  }
#pragma unroll 1
  for (uint32_t row = first_row + threadIdx.x; row < first_row + kRowsInBlock; row += blockDim.x) {
    while (placement != last && placement[1].first_row <= row) ++placement;
    const bool is_in_band = row - band.first < band.count;
    const uint32_t* starts =
        is_in_band && row < circuit.row_count
            ? &circuit.term_starts.data[placement->block + 2 * (row - placement->first_row)]
            : nullptr;
    body(Row{row, is_in_band, starts, placement->first_variable, placement->first_port});
  }
}

// Runs body(row) for every row of the band. The body has a RowSums named `sums`.
template <class Body>
void launch_for_rows(const Stream& stream, IndexRange band, const Body& body) {
  if (band.count == 0) return;
  const size_t blocks = divide_up(band.end(), kRowsInBlock) - band.first / kRowsInBlock;
  launch_blocks(stream, for_each_row<Body>, {blocks, kRowThreads}, band, body);
}

}  // namespace grotto::cuda

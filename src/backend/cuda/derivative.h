// The scalars for a derived key's section G. They are found as cpu::Derivative finds them, but in
// two vectors: the rows are evaluated afresh once their derivatives have taken their place.
#pragma once

#include "backend/cuda/ntt.h"
#include "backend/cuda/rows.h"

namespace grotto::cuda {

void upload(Transfer& transfer, const Witness& reference, const DerivativeTables& tables);

// Queues its argument's kernels for every band of rows, with that band's field values on the card.
using ForEachBand = std::function<void(const std::function<void(const RowBand&)>&)>;

struct Derivative {
  const Stream& stream;
  const DeviceCircuit& circuit;
  const DerivativeTables& tables;
  DeviceWitness witness;
  ForEachBand for_each_band;
  RowVectors vectors;
  DeviceSpan<uint64_t> changed_rows;  // A bit for each row of the circuit.

  // Writes x = a - a₀ and y = b - b₀, and marks the rows in which either is not zero.
  void subtract_reference() const;

  // Leaves in the marked rows of the first vector (x ∘ Dy + y ∘ Dx) · scale(), as integers.
  void find_scalars() const;

  // Dividing the MSM's result by this is cheaper than dividing each scalar.
  static Fr scale(const Domain& domain);
};

}  // namespace grotto::cuda

// The scalars for a derived key's section G. They are those that cpu::Derivative finds, but here
// one vector serves for both derivatives, and only the rows that have changed keep a scalar.
#pragma once

#include "backend/cuda/quotient/ntt.h"
#include "backend/cuda/quotient/rows.h"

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
  DeviceSpan<Fr> vector;
  DeviceIndexSet changed_rows;

  // Writes x = a - a₀, and marks the rows in which it or y = b - b₀ is not zero.
  void subtract_reference() const;

  // Takes the vector to its derivative: x to Dx.
  void differentiate() const;

  // Goes on from Dx, once the marked rows are ranked. For those among `rows`, in order, it leaves
  // (x ∘ Dy + y ∘ Dx) · scale() in `scalars`, as integers. The first of `rows` starts a word.
  void find_scalars(IndexRange rows, DeviceSpan<Fr> scalars) const;

  // Dividing the MSM's result by this is cheaper than dividing each scalar.
  static Fr scale(const Domain& domain);
};

}  // namespace grotto::cuda

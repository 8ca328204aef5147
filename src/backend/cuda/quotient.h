#pragma once

#include "backend/cuda/ntt.h"
#include "backend/cuda/rows.h"

namespace grotto::cuda {

// Finds h = (a·b - c) / Z as cpu::Quotient does, but in two vectors: c is evaluated afresh once
// the second is free.
class Quotient {
 public:
  using EvaluateRows = std::function<void(const RowVectors&)>;

  Quotient(Arena& arena, const TileShape& tile, const Domain& domain);

  void upload(Transfer& transfer) const;

  // Leaves the coefficients in `h`, as canonical integers.
  void run(const Stream& stream, const EvaluateRows& evaluate_rows, DeviceSpan<Fr> h,
           DeviceSpan<Fr> spare) const;

 private:
  Domain domain_;
  Ntt from_domain_;
  Ntt to_coset_;
  Ntt from_coset_;
};

}  // namespace grotto::cuda

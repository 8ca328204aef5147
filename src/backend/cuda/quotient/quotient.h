#pragma once

#include "backend/cuda/quotient/ntt.h"
#include "backend/cuda/quotient/rows.h"

namespace grotto::cuda {

using EvaluateRows = std::function<void(const RowVectors&)>;

void upload(Transfer& transfer, const QuotientNtts& ntts);

// Leaves in `h` the coefficients of (a·b - c) / Z, as canonical integers. It works as cpu::Quotient
// does, but in two vectors: the rows are evaluated afresh for c once the second is free.
void find_quotient(const Stream& stream, const QuotientNtts& ntts,
                   const EvaluateRows& evaluate_rows, DeviceSpan<Fr> h, DeviceSpan<Fr> spare);

}  // namespace grotto::cuda

#pragma once

#include "backend/cuda/runtime/transfer.h"
#include "backend/plan/key_memory.h"

namespace grotto::cuda {

// Fills the transform's tables.
void upload(Transfer& transfer, const Ntt& ntt);

// A block transforms a tile of elements in shared memory. Where a multiprocessor holds few tiles,
// each needs more threads to keep it busy.
unsigned threads_for_tile();

void transform(const Stream& stream, const Ntt& ntt, DeviceSpan<Fr> data,
               unsigned threads = threads_for_tile());

// Takes a polynomial's values on the domain to those of X·d/dX of it, times n / 2^32.
void differentiate(const Stream& stream, const Ntt& from_domain, const Ntt& to_domain,
                   DeviceSpan<Fr> values);

}  // namespace grotto::cuda

#pragma once

#include "backend/cuda/runtime/transfer.h"
#include "backend/plan/chunks.h"
#include "backend/plan/key_memory.h"
#include "r1cs/witness.h"

namespace grotto::cuda {

void upload(Transfer& transfer, const IndexSet& set, const DeviceIndexSet& to);
void upload(Transfer& transfer, const Circuit& circuit, const DeviceCircuit& to);

// Sends the bits, and as many field values as there is room for.
void send(Transfer& transfer, const Stream& stream, const Witness& witness,
          const DeviceWitness& to);

// a = A·z and b = B·z, padded with zeros. If b is empty, a gets their product instead, which is C·z
// for a satisfying witness.
struct RowVectors {
  DeviceSpan<Fr> a;
  DeviceSpan<Fr> b;
};

void evaluate_rows(const Stream& stream, const DeviceCircuit& circuit, const DeviceWitness& witness,
                   const RowBand& band, const RowVectors& vectors);

}  // namespace grotto::cuda

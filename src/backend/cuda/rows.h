#pragma once

#include "backend/cuda/device_index_set.h"
#include "backend/plan/chunks.h"
#include "r1cs/witness.h"

namespace grotto::cuda {

struct DeviceWitness {
  DeviceSpan<uint64_t> bits;
  DeviceSpan<Fr> fields;  // The public inputs, then the others or a window of them.

  static DeviceWitness take(Arena& arena, const Circuit& circuit, size_t field_count) {
    return {arena.take<uint64_t>(circuit.fields.words().size()), arena.take<Fr>(field_count)};
  }

  // Sends the bits, and as many field values as there is room for.
  void send(Transfer& transfer, const Stream& stream, const Witness& witness) const {
    transfer.send(stream, witness.bits.words(), bits);
    transfer.send(stream, witness.fields, fields);
  }
};

// The A and B rows of a circuit, with the blocks laid end to end.
struct DeviceCircuit {
  uint32_t row_count;
  uint32_t input_count;
  DeviceSpan<Fr> coefficients;
  DeviceSpan<Term> terms;
  DeviceSpan<uint32_t> term_starts;  // Two a row.
  DeviceSpan<Placement> placements;  // `block` is replaced by its first entry in term_starts.
  DeviceSpan<uint32_t> ports;
  DeviceIndexSet fields;

  static DeviceCircuit take(Arena& arena, const Circuit& circuit);
  void upload(Transfer& transfer, const Circuit& circuit) const;
};

// a = A·z and b = B·z, padded with zeros. If b is empty, a gets their product instead, which is C·z
// for a satisfying witness.
struct RowVectors {
  DeviceSpan<Fr> a;
  DeviceSpan<Fr> b;
};

void evaluate_rows(const Stream& stream, const DeviceCircuit& circuit, const DeviceWitness& witness,
                   const RowWindow& window, const RowVectors& vectors);

}  // namespace grotto::cuda

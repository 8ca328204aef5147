#pragma once

#include "backend/cuda/device_index_set.h"
#include "r1cs/witness.h"

namespace grotto::cuda {

struct DeviceWitness {
  DeviceSpan<uint64_t> bits;
  DeviceSpan<Fr> fields;

  static DeviceWitness take(Arena& arena, const Circuit& circuit) {
    return {arena.take<uint64_t>(circuit.fields.words().size()),
            arena.take<Fr>(circuit.fields.count())};
  }

  void upload(Transfer& transfer, const Witness& witness) const {
    transfer.upload(witness.bits.words(), bits);
    transfer.upload(witness.fields, fields);
  }
};

// The A and B rows of a circuit, with the blocks laid end to end.
struct DeviceCircuit {
  uint32_t row_count;
  DeviceSpan<Fr> coefficients;
  DeviceSpan<Term> terms;
  DeviceSpan<uint32_t> term_starts;  // Two a row.
  DeviceSpan<Placement> placements;  // `block` is replaced by its first entry in term_starts.
  DeviceSpan<uint32_t> ports;
  DeviceIndexSet fields;

  static DeviceCircuit take(Arena& arena, const Circuit& circuit);
  void upload(Transfer& transfer, const Circuit& circuit) const;
};

// a = A·z and b = B·z, padded with zeros to the size of the vectors.
void evaluate_rows(const Stream& stream, const DeviceCircuit& circuit, const DeviceWitness& witness,
                   DeviceSpan<Fr> a, DeviceSpan<Fr> b);

// c = A·z ∘ B·z, which is C·z for a satisfying witness.
void evaluate_row_products(const Stream& stream, const DeviceCircuit& circuit,
                           const DeviceWitness& witness, DeviceSpan<Fr> c);

}  // namespace grotto::cuda

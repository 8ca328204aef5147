#pragma once

#include "groth16/point_batch.h"
#include "r1cs/circuit.h"

namespace grotto::derivation {

// How much of a vector each worker holds at a time. The results do not depend on it, so a
// derivation can resume under other limits.
struct Sizes {
  size_t batch_points = 0;  // On the device.
  size_t slab_points = 0;  // On the host, in a transform. The more, the longer each read and write.
  uint64_t host_bytes = 0;  // The most that all workers, the circuit and its witnesses then take.

  // The largest sizes worth having that fit. Throws `unsupported` if none do.
  static Sizes choose(const Circuit& circuit, const BatchDevice& device, uint64_t host_bytes);
};

}  // namespace grotto::derivation

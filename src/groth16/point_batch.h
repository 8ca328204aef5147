// The heavy arithmetic of deriving a key, as the derivation asks for it.
#pragma once

#include <functional>
#include <memory>

#include "algebra/curve.h"
#include "algebra/domain.h"

namespace grotto {

// Some points of G1, held where they can be worked on. They must lie in the prime-order subgroup,
// and any may be infinity. One thread uses a batch at a time.
class PointBatch {
 public:
  virtual ~PointBatch() = default;

  // Replaces the points with at most as many as the batch was made for.
  virtual void load(std::span<const Affine<G1>> points) = 0;

  // Multiplies each point by a scalar of its own.
  virtual void multiply(std::span<const Fr> scalars) = 0;

  // Takes each run of domain.size() points from a polynomial's coefficients, in bit-reversed order,
  // to its values on the domain.
  virtual void transform(const Domain& domain) = 0;

  virtual void store(std::span<Affine<G1>> points) = 0;

  // Stores the sum of each run, and spoils the points. Run i ends before point ends[i], and starts
  // where the run before it ends. None is empty, and the last ends with the batch.
  virtual void store_sums(std::span<const uint32_t> ends, std::span<Affine<G1>> sums) = 0;
};

// A device, as a source of batches.
struct BatchDevice {
  size_t batches = 1;           // How many it takes to keep the device busy.
  size_t largest_capacity = 0;  // In points: a power of two, or zero if the device has no room.
  std::function<std::unique_ptr<PointBatch>(size_t capacity)> make_batch;
};

}  // namespace grotto

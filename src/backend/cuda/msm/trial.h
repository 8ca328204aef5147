// Timing the kinds of addition on the card in use.
#pragma once

#include "backend/plan/tuning.h"
#include "base/bytes.h"

namespace grotto::cuda {

// The default takes even a slow card only a few seconds in all. A smaller MSM would hide the gain
// that affine additions have in a proof, because each thread has too few of them for an inversion.
struct AdditionsTrial {
  size_t terms = size_t{1} << 23;
  uint64_t device_bytes = 4 * kGiB;  // With the bases and scalars.

  AdditionTimes run(const Tuning& tuning) const;
};

}  // namespace grotto::cuda

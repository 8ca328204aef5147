// Timing the kinds of addition on the card in use.
#pragma once

#include "backend/plan/tuning.h"
#include "base/bytes.h"

namespace grotto::cuda {

// The default is an MSM whose bases overflow any card's cache, and which takes even a slow card
// only a few seconds in all.
struct AdditionsTrial {
  size_t terms = size_t{1} << 22;
  uint64_t device_bytes = 2 * kGiB;  // With the bases and scalars.

  AdditionTimes run(const Tuning& tuning) const;
};

}  // namespace grotto::cuda

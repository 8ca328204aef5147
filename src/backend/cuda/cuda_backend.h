#pragma once

#include "groth16/backend.h"

namespace grotto::cuda {

struct Options {
  // An MSM that would like more runs in chunks. This is enough for 2^27 points at once.
  size_t msm_scratch_limit = 5 * kGiB;
};

// Zero if there is no driver, or if Grotto was built without CUDA.
unsigned device_count();

std::unique_ptr<Backend> make_backend(unsigned ordinal, const Options& options = {});

}  // namespace grotto::cuda

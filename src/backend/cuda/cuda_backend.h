#pragma once

#include "backend/plan/tuning.h"
#include "groth16/backend.h"

namespace grotto::cuda {

// Zero if there is no driver, or if Grotto was built without CUDA.
unsigned device_count();

// The version of CUDA that Grotto was built with, and the one that the driver is for.
std::string describe_versions();

struct Absence {
  std::string reason;
  std::string fix;
};

// Only for when device_count is zero.
Absence why_no_gpu();

// These two are for a GPU that exists. The second times copies to it, in bytes a second.
Card describe_card(unsigned ordinal);
double measure_bus(unsigned ordinal);

// One for each GPU.
Backends make_backends(std::span<const unsigned> ordinals);

}  // namespace grotto::cuda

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

// These three are for a GPU that exists.
Card describe_card(unsigned ordinal);
double measure_bus(unsigned ordinal);  // In bytes a second.
// Nothing if the trial would take more than `device_bytes`, or more than is free.
std::optional<AdditionTimes> time_additions(unsigned ordinal, uint64_t device_bytes);

// One for each GPU. Unless the kind of addition is fixed, each times them all before it loads its
// first large key.
Backends make_backends(std::span<const unsigned> ordinals, std::optional<Additions> fixed = {});

}  // namespace grotto::cuda

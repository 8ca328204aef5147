#pragma once

#include "algebra/curve.h"
#include "base/progress.h"

namespace grotto::cuda {

// Backend::multiply_generator, on the current device.
template <class Group>
void write_generator_multiples(std::span<const Fr> scalars, std::span<uint8_t> encoded,
                               const Progress& progress);

}  // namespace grotto::cuda

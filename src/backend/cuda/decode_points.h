#pragma once

#include "algebra/curve.h"
#include "backend/cuda/runtime.h"

namespace grotto::cuda {

// Decodes uncompressed points in place. `first_bad` gets the lowest index whose bytes are not a
// finite point on the curve, or all ones.
template <class Group>
void decode_points(const Stream& stream, DeviceSpan<Affine<Group>> points,
                   DeviceSpan<uint32_t> first_bad);

}  // namespace grotto::cuda

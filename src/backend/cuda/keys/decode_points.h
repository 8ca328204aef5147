#pragma once

#include "algebra/curve.h"
#include "backend/cuda/runtime/runtime.h"

namespace grotto::cuda {

// Decodes uncompressed points in place. They are numbered from `first`, and `first_bad` is lowered
// to the number of any whose bytes are not a finite point on the curve.
template <class Group>
void decode_points(const Stream& stream, DeviceSpan<Affine<Group>> points, uint32_t first,
                   DeviceSpan<uint32_t> first_bad);

}  // namespace grotto::cuda

// Pairing a proof's scalars with the bases of a key, which stay in file order.
#pragma once

#include "backend/cuda/msm/entries.h"

namespace grotto::cuda {

// For each member of `fields`, its rank in `with_bases`. Both may be some words of larger sets.
void list_field_positions(const Stream& stream, const DeviceIndexSet& fields,
                          const DeviceIndexSet& with_bases, DeviceSpan<uint32_t> positions);

// Takes scalars out of Montgomery form.
void convert_to_integers(const Stream& stream, DeviceSpan<Fr> scalars);

}  // namespace grotto::cuda

// Pairing a proof's scalars with the bases of a key, which stay in file order.
#pragma once

#include "backend/cuda/msm/entries.h"

namespace grotto::cuda {

// For each member of `fields`, its rank in `with_bases`. Both may be some words of larger sets.
void list_field_positions(const Stream& stream, const DeviceIndexSet& fields,
                          const DeviceIndexSet& with_bases, DeviceSpan<uint32_t> positions);

// Ranks the members of a set in any order, and adds their number to `count`, which must be 0.
void rank_members(const Stream& stream, const DeviceIndexSet& set, DeviceSpan<uint32_t> count);

// Lists the members of a set that `rank_members` has ranked.
void list_members(const Stream& stream, const DeviceIndexSet& set, DeviceSpan<uint32_t> members);

// These take scalars out of Montgomery form, and back into it.
void convert_to_integers(const Stream& stream, DeviceSpan<Fr> scalars);
void convert_from_integers(const Stream& stream, DeviceSpan<Fr> scalars);

}  // namespace grotto::cuda

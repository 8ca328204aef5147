// Pairing a proof's scalars with the bases of a key, which stay in file order.
#pragma once

#include "backend/cuda/msm/entries.h"
#include "backend/plan/changed_rows.h"

namespace grotto::cuda {

// For each member of `fields`, its rank in `with_bases`. Both may be some words of larger sets.
void list_field_positions(const Stream& stream, const DeviceIndexSet& fields,
                          const DeviceIndexSet& with_bases, DeviceSpan<uint32_t> positions);

// The first leaves each run's count of changed rows in `for_each_run`. The second expects each
// run's rank there, and fills in the ranks of the set.
void count_runs(const Stream& stream, const ChangedRows& rows);
void rank_words(const Stream& stream, const ChangedRows& rows);

// Lists the members of a set, which may be some words of a larger one.
void list_members(const Stream& stream, const DeviceIndexSet& set, DeviceSpan<uint32_t> members);

// These take scalars out of Montgomery form, and back into it.
void convert_to_integers(const Stream& stream, DeviceSpan<Fr> scalars);
void convert_from_integers(const Stream& stream, DeviceSpan<Fr> scalars);

}  // namespace grotto::cuda

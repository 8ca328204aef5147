// The kernels that multiply a batch of witnesses into L, A and B in the workspace. If the key has a
// carousel, they leave the bits to it.
#pragma once

#include "backend/cuda/pipeline.h"

namespace grotto::cuda {

void queue_witness_sums(const Pipeline& pipeline, WitnessBatch batch);

// The host's part, once the queued work is over.
std::vector<WitnessSums> combine_witness_sums(const MemoryPlan& plan, const RawSums& sums,
                                              size_t batch_size);

}  // namespace grotto::cuda

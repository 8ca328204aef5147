// The kernels that take a witness to its quotient's sum, in the order that they are queued.
#pragma once

#include "backend/cuda/pipeline.h"

namespace grotto::cuda {

// Returns the number of rounds, each of which sums some of the rows. It is 1 for all usual
// witnesses.
size_t queue_quotient_sum(const Pipeline& pipeline, const SharedWitness& witness);

// The host's part, once the queued work is over.
Point<G1> combine_quotient_sum(const BaseStore& store, const RawSums& sums, size_t rounds);

}  // namespace grotto::cuda

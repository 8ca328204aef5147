#pragma once

#include "groth16/point_batch.h"

namespace grotto::cpu {

// Batches on the host's threads, by the plainest methods.
BatchDevice batch_device();

}  // namespace grotto::cpu

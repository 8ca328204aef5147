#pragma once

#include "groth16/point_batch.h"

namespace grotto::cuda {

// Batches on one GPU that together take at most `device_bytes`, and never more than 0.6 GiB. Their
// streams have the lowest priority, and a kernel runs for a few dozen milliseconds on a large card.
BatchDevice batch_device(unsigned ordinal, uint64_t device_bytes);

}  // namespace grotto::cuda

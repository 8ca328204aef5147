#pragma once

#include "backend/cuda/runtime/runtime.h"

namespace grotto::test {

// Queues a kernel that traps, which kills this process's context.
void trap(const cuda::Stream& stream);

// Queues a kernel that keeps every multiprocessor full for so long.
void fill_the_card(const cuda::Stream& stream, double seconds);

}  // namespace grotto::test

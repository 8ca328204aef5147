// A kernel here is a struct of arguments with an operator() for one index.
#pragma once

#include "backend/cuda/runtime/runtime.h"

namespace grotto::cuda {

// How a kernel is launched. Asking for more blocks on each multiprocessor caps its registers.
template <unsigned kThreadCount = 256, unsigned kResidentBlockCount = 1>
struct LaunchShape {
  static constexpr unsigned kThreads = kThreadCount;
  static constexpr unsigned kResidentBlocks = kResidentBlockCount;
};

struct Grid {
  size_t blocks;
  unsigned threads;         // In each block.
  size_t shared_bytes = 0;  // For each block, at `dynamic_shared_memory`.
};

#ifndef GROTTO_EMULATED_CUDA
__device__ __forceinline__ uint4* dynamic_shared_memory() {
  extern __shared__ uint4 memory[];
  return memory;
}
#endif

template <class... Args>
void launch_blocks(const Stream& stream, void (*kernel)(Args...), const Grid& grid, Args... args) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(grid.blocks);
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream.handle();
  check(cudaLaunchKernelEx(&config, kernel, args...), "launch a kernel");
}

template <class Body, unsigned kThreads, unsigned kResidentBlocks>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    for_each_index(uint32_t count, Body body) {
  for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    body(i);
}

// Runs body(i) for every i below `count`, one thread each.
template <class Shape = LaunchShape<>, class Body>
void launch(const Stream& stream, size_t count, const Body& body) {
  if (count == 0) return;
  launch_blocks(stream, for_each_index<Body, Shape::kThreads, Shape::kResidentBlocks>,
                {divide_up(count, Shape::kThreads), Shape::kThreads}, static_cast<uint32_t>(count),
                body);
}

}  // namespace grotto::cuda

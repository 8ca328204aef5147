// Exchanges among the threads of a warp, all of which must make the same call.
#pragma once

#include "backend/cuda/arithmetic/carry_chain.cuh"

namespace grotto::cuda {

#ifdef GROTTO_EMULATED_CUDA
constexpr unsigned kWarpSize = 1;
#else
constexpr unsigned kWarpSize = 32;
#endif

GROTTO_INLINE unsigned warp_lane() { return threadIdx.x % kWarpSize; }

// One bit for each lane.
GROTTO_INLINE uint32_t warp_ballot(bool vote) { return __ballot_sync(~0U, vote); }

// The value that another lane has. T is made of 32-bit words.
template <class T>
GROTTO_INLINE T warp_broadcast(T value, unsigned lane) {
  auto* words = reinterpret_cast<uint32_t*>(&value);
#pragma unroll
  for (size_t i = 0; i < sizeof(T) / sizeof(uint32_t); ++i)
    words[i] = __shfl_sync(~0U, words[i], lane);
  return value;
}

template <class T>
GROTTO_INLINE T warp_sum(T value) {
#pragma unroll 1
  for (unsigned distance = kWarpSize / 2; distance > 0; distance /= 2)
    value = value + warp_broadcast(value, warp_lane() ^ distance);
  return value;
}

}  // namespace grotto::cuda

#pragma once

#include "backend/cuda/arithmetic/carry_chain.cuh"
#include "backend/cuda/device_index_set.h"

namespace grotto::cuda {

GROTTO_INLINE bool test_bit(const uint64_t* words, uint32_t index) {
  return (words[index / 64] >> index % 64 & 1) != 0;
}

GROTTO_INLINE bool contains(const DeviceIndexSet& set, uint32_t index) {
  return test_bit(set.words.data, index);
}

GROTTO_INLINE uint32_t rank(const DeviceIndexSet& set, uint32_t index) {
  const uint64_t below = (uint64_t{1} << index % 64) - 1;
  return set.word_ranks.data[index / 64] + __popcll(set.words.data[index / 64] & below);
}

}  // namespace grotto::cuda

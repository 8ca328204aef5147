#pragma once

#include "backend/cuda/arithmetic/carry_chain.cuh"
#include "backend/plan/key_memory.h"

namespace grotto::cuda {

GROTTO_INLINE bool test_bit(const uint64_t* words, uint32_t index) {
  return (words[index / 64] >> index % 64 & 1) != 0;
}

GROTTO_INLINE bool contains(const DeviceIndexSet& set, uint32_t index) {
  return test_bit(set.words.data, index);
}

GROTTO_INLINE uint32_t count_below(uint64_t word, unsigned bit) {
  return __popcll(word & ((uint64_t{1} << bit) - 1));
}

GROTTO_INLINE uint32_t rank(const DeviceIndexSet& set, uint32_t index) {
  return set.word_ranks.data[index / 64] + count_below(set.words.data[index / 64], index % 64);
}

// For a set that is some words of a larger one: the rank among its own members.
GROTTO_INLINE uint32_t rank_within(const DeviceIndexSet& set, uint32_t index) {
  return rank(set, index) - set.word_ranks.data[0];
}

}  // namespace grotto::cuda

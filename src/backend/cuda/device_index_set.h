#pragma once

#include "backend/cuda/transfer.h"
#include "base/bitmap.h"

namespace grotto::cuda {

// An IndexSet in device memory.
struct DeviceIndexSet {
  DeviceSpan<uint64_t> words;
  DeviceSpan<uint32_t> word_ranks;

  static DeviceIndexSet take(Arena& arena, size_t universe) {
    const size_t count = (universe + 63) / 64;
    return {arena.take<uint64_t>(count), arena.take<uint32_t>(count)};
  }

  DeviceIndexSet operator[](IndexRange word_range) const {
    return {words[word_range], word_ranks[word_range]};
  }

  void upload(Transfer& transfer, const IndexSet& set) const {
    transfer.upload(set.words(), words);
    transfer.upload(set.word_ranks(), word_ranks);
  }
};

}  // namespace grotto::cuda

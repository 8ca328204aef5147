#include "base/bitmap.h"

#include <atomic>
#include <utility>

namespace grotto {

void Bitmap::set_range(size_t begin, size_t end) {
  for (size_t index = begin; index < end; ++index) set(index);
}

void Bitmap::push_back(bool value) {
  if (size_ % 64 == 0) words_.push_back(0);
  if (value) set(size_);
  ++size_;
}

void Bitmap::merge(size_t offset, uint64_t bits) {
  const auto merge_word = [&](size_t word, uint64_t part) {
    if (part != 0) std::atomic_ref(words_[word]).fetch_or(part, std::memory_order_relaxed);
  };
  const size_t shift = offset % 64;
  merge_word(offset / 64, bits << shift);
  if (shift != 0) merge_word(offset / 64 + 1, bits >> (64 - shift));
}

void Bitmap::merge(size_t offset, const Bitmap& bits) {
  for (size_t word = 0; word < bits.words_.size(); ++word) {
    merge(offset + 64 * word, bits.words_[word]);
  }
}

IndexSet::IndexSet(Bitmap members) : members_(std::move(members)) {
  word_ranks_.reserve(words().size());
  for (const uint64_t word : words()) {
    word_ranks_.push_back(count_);
    count_ += std::popcount(word);
  }
}

}  // namespace grotto

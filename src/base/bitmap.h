#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace grotto {

// Bit i is bit i % 64 of word i / 64. Bits past size() are zero.
class Bitmap {
 public:
  Bitmap() = default;
  explicit Bitmap(size_t size) : size_(size), words_((size + 63) / 64) {}

  size_t size() const { return size_; }
  const std::vector<uint64_t>& words() const { return words_; }

  bool test(size_t index) const { return (words_[index / 64] >> (index % 64) & 1) != 0; }
  void set(size_t index) { words_[index / 64] |= uint64_t{1} << (index % 64); }
  void set_range(size_t begin, size_t end);
  void push_back(bool value);

  // Sets bit `offset` + i for every bit i of `bits`. Threads may call this at once.
  void merge(size_t offset, uint64_t bits);
  void merge(size_t offset, const Bitmap& bits);

  // The same without atomic operations, for a caller that has to itself the word with bit `offset`
  // and the word after it.
  void merge_alone(size_t offset, uint64_t bits) {
    uint64_t* word = &words_[offset / 64];
    word[0] |= bits << offset % 64;
    word[1] |= bits >> 1 >> (63 - offset % 64);
  }

  bool operator==(const Bitmap&) const = default;

 private:
  size_t size_ = 0;
  std::vector<uint64_t> words_;
};

// A fixed set of indices that can tell each member's place among the members.
class IndexSet {
 public:
  IndexSet() = default;
  explicit IndexSet(Bitmap members);

  uint32_t count() const { return count_; }
  bool contains(size_t index) const { return members_.test(index); }

  // How many members are below `index`.
  uint32_t rank(size_t index) const {
    const uint64_t below = (uint64_t{1} << (index % 64)) - 1;
    return word_ranks_[index / 64] + std::popcount(members_.words()[index / 64] & below);
  }

  const std::vector<uint64_t>& words() const { return members_.words(); }
  const std::vector<uint32_t>& word_ranks() const { return word_ranks_; }

 private:
  Bitmap members_;
  std::vector<uint32_t> word_ranks_;
  uint32_t count_ = 0;
};

}  // namespace grotto

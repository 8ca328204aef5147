#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace grotto::cuda {

struct IndexRange {
  uint32_t first = 0;
  uint32_t count = 0;

  static constexpr IndexRange between(size_t first, size_t end) {
    return {static_cast<uint32_t>(first), static_cast<uint32_t>(end - first)};
  }

  constexpr uint32_t end() const { return first + count; }
  constexpr bool contains(const IndexRange& other) const {
    return first <= other.first && other.end() <= end();
  }
  constexpr IndexRange overlap(const IndexRange& other) const {
    const uint32_t start = std::max(first, other.first);
    return between(start, std::max(start, std::min(end(), other.end())));
  }

  bool operator==(const IndexRange&) const = default;
};

// A length of at most `most` to cut `count` into, so that the last piece is not much the smallest.
inline size_t evened(size_t count, size_t most) {
  return divide_up(count, divide_up(std::max<size_t>(count, 1), most));
}

// Adds a range to a rising list of them. It joins the last if the two touch.
inline void extend(std::vector<IndexRange>& ranges, IndexRange next) {
  if (!ranges.empty() && ranges.back().end() == next.first) {
    ranges.back().count += next.count;
  } else {
    ranges.push_back(next);
  }
}

// The numbers below `count`, in ranges of `length`. The last may be shorter.
inline std::vector<IndexRange> ranges_of(size_t count, size_t length) {
  std::vector<IndexRange> ranges;
  for (size_t first = 0; first < count; first += length)
    ranges.push_back(IndexRange::between(first, std::min(count, first + length)));
  return ranges;
}

}  // namespace grotto::cuda

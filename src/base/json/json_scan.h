// Finds where JSON values end, without parsing them and without allocating. It checks only that
// they do end; what lies inside a value is checked when the value is parsed.
//
// simdjson's On-Demand API could do this, but it first indexes the whole text. For the 39 MB of a
// 32 GiB C1 output, that takes 83 MiB and 62 ms, against no memory and 5 ms here.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace grotto {

constexpr bool is_json_space(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

// The place of the first of kMarks from `at` on, or text.size(). It looks at 16 bytes at a time.
template <char... kMarks>
size_t find_mark(std::string_view text, size_t at) {
  using Block [[gnu::vector_size(16)]] = char;
  for (; at + sizeof(Block) <= text.size(); at += sizeof(Block)) {
    Block block;
    std::memcpy(&block, &text[at], sizeof(block));
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(((block == kMarks) | ...));
    if ((low | high) != 0)
      return at + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
  }
  while (at < text.size() && ((text[at] != kMarks) && ...)) ++at;
  return std::min(at, text.size());
}

// The place just past the value that starts at `begin`. Throws bad_input if no value starts there,
// or if the text ends first.
size_t end_of_json_value(std::string_view text, size_t begin);

}  // namespace grotto

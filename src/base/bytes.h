#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/pages.h"

namespace grotto {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::vector<uint8_t>;
using Bytes32 = std::array<uint8_t, 32>;
using ByteView = std::span<const uint8_t>;

inline constexpr uint64_t kKiB = 1 << 10;
inline constexpr uint64_t kMiB = 1 << 20;
inline constexpr uint64_t kGiB = 1 << 30;

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <std::unsigned_integral T>
std::array<uint8_t, sizeof(T)> little_endian(T value) {
  return std::bit_cast<std::array<uint8_t, sizeof(T)>>(value);
}

template <std::unsigned_integral T>
std::array<uint8_t, sizeof(T)> big_endian(T value) {
  auto bytes = little_endian(value);
  std::ranges::reverse(bytes);
  return bytes;
}

template <std::unsigned_integral T>
T load_little_endian(ByteView bytes) {
  std::array<uint8_t, sizeof(T)> head{};
  std::ranges::copy(bytes.first<sizeof(T)>(), head.begin());
  return std::bit_cast<T>(head);
}

template <std::unsigned_integral T>
T load_big_endian(ByteView bytes) {
  return std::bit_cast<T>(big_endian(load_little_endian<T>(bytes)));
}

inline void append(Bytes& to, ByteView bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

std::string to_lower(std::string_view text);

std::string to_hex(ByteView bytes);
Bytes from_hex(std::string_view hex);

// Standard padded base64.
std::string to_base64(ByteView bytes);
LargeArray<uint8_t> from_base64(std::string_view text);

constexpr uint64_t divide_up(uint64_t x, uint64_t y) { return (x + y - 1) / y; }

constexpr uint64_t left_after(uint64_t total, uint64_t spent) {
  return total > spent ? total - spent : 0;
}

// "44.1 GiB"
std::string format_size(uint64_t bytes);

// Takes bytes from the front of untrusted data, and throws rather than pass its end.
class ByteReader {
 public:
  explicit ByteReader(ByteView data) : data_(data) {}

  size_t remaining() const { return data_.size() - position_; }
  ByteView take(size_t count);

  template <size_t kCount>
  std::span<const uint8_t, kCount> take() {
    return take(kCount).template first<kCount>();
  }

 private:
  ByteView data_;
  size_t position_ = 0;
};

}  // namespace grotto

#pragma once

#include <span>
#include <stdexcept>

#include "backend/plan/index_range.h"

namespace grotto::cuda {

// An array in device memory. The host must not read through it.
template <class T>
struct DeviceSpan {
  T* data = nullptr;
  size_t size = 0;

  DeviceSpan subspan(size_t first, size_t count) const { return {data + first, count}; }
  DeviceSpan operator[](IndexRange range) const { return subspan(range.first, range.count); }
  DeviceSpan<uint8_t> bytes() const { return {reinterpret_cast<uint8_t*>(data), size * sizeof(T)}; }

  // For bytes that are an array of some type.
  template <class Item>
  DeviceSpan<Item> holding() const {
    return {reinterpret_cast<Item*>(data), size * sizeof(T) / sizeof(Item)};
  }

  // For kernels, which have their own types with the same bytes.
  template <class Twin>
  Twin* as() const {
    static_assert(sizeof(Twin) == sizeof(T));
    return reinterpret_cast<Twin*>(data);
  }
};

// Hands out consecutive pieces of device memory. One made without memory only adds up the sizes,
// so the code that lays something out also tells what it will need.
class Arena {
 public:
  Arena() = default;
  explicit Arena(DeviceSpan<uint8_t> memory) : memory_(memory) {}

  template <class T>
  DeviceSpan<T> take(size_t count) {
    const size_t offset = align_up(used_);
    used_ = offset + count * sizeof(T);
    if (memory_.data == nullptr) return {nullptr, count};
    if (used_ > memory_.size) throw std::logic_error("more GPU memory was used than was planned");
    return {reinterpret_cast<T*>(memory_.data + offset), count};
  }

  size_t used() const { return used_; }
  static size_t align_up(size_t offset) { return divide_up(offset, kAlignment) * kAlignment; }

  // How much `lay_out` takes, up to where the next piece would start.
  static size_t measure(const auto& lay_out) {
    Arena arena;
    lay_out(arena);
    return align_up(arena.used_);
  }

 private:
  static constexpr size_t kAlignment = 256;

  DeviceSpan<uint8_t> memory_;
  size_t used_ = 0;
};

}  // namespace grotto::cuda

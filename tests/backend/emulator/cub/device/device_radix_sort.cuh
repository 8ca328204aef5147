// CUB's sort, for the emulator in cuda_runtime.h.
#pragma once

#include <cuda_runtime.h>

#include <numeric>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): the names are CUB's.
namespace cub {

template <class T>
struct DoubleBuffer {
  DoubleBuffer(T* first, T* second) : current(first), other(second) {}
  T* Current() const { return current; }
  T* Alternate() const { return other; }

  T* current;
  T* other;
};

struct DeviceRadixSort {
  static cudaError_t SortPairs(void* /*scratch*/, size_t& /*scratch_size*/,
                               DoubleBuffer<uint32_t>& keys, DoubleBuffer<uint32_t>& values,
                               uint32_t count, int first_bit, int end_bit,
                               cudaStream_t /*stream*/) {
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](uint32_t i) {
      return keys.current[i] % (uint64_t{1} << end_bit) >> first_bit;
    });
    for (DoubleBuffer<uint32_t>* buffer : {&keys, &values}) {
      std::ranges::transform(order, buffer->other, [&](uint32_t i) { return buffer->current[i]; });
      std::swap(buffer->current, buffer->other);
    }
    return cudaSuccess;
  }
};

}  // namespace cub
// NOLINTEND(readability-identifier-naming)

// Reading from the card's memory while an addition goes on.
#pragma once

#include "backend/cuda/msm/point_kernels.cuh"

namespace grotto::cuda {

// Where neighbouring threads read.
enum class Reading : uint8_t { scattered, side_by_side };

// Brings a thread one value at a time. `take` waits for the last one that `start` asked for.
//
// The value goes to shared memory, since an addition leaves no registers for it. A prefetch would
// move whole cache lines, which is twice the bytes of a point in G1.
template <class Value, Reading kReading>
struct Fetch {
  // The source gives the value 16 bytes at a time.
  static GROTTO_INLINE void start(const auto& source) {
#pragma unroll
    for (unsigned i = 0; i < kPieces; ++i) copy(source.piece(i), own_piece(i));
  }

  static GROTTO_INLINE Value take() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    Value value;
#pragma unroll
    for (unsigned i = 0; i < kPieces; ++i) reinterpret_cast<uint4*>(&value)[i] = own_piece(i);
    return value;
  }

 private:
  static constexpr unsigned kPieces = sizeof(Value) / sizeof(uint4);

  static GROTTO_INLINE uint4& own_piece(unsigned i) {
    __shared__ std::array<std::array<uint4, PointShape::kThreads>, kPieces> pieces;
    return pieces[i][threadIdx.x];
  }

  // Memory is read 32 bytes at a time. Scattered pieces go through the first-level cache, so that
  // one reading serves two of them.
  static GROTTO_INLINE void copy(const uint4& from, uint4& to) {
#if __CUDA_ARCH__ >= 800
    const auto shared = static_cast<uint32_t>(__cvta_generic_to_shared(&to));
    if constexpr (kReading == Reading::scattered) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(&from)
                   : "memory");
    } else {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(&from)
                   : "memory");
    }
#else
    to = from;  // Turing cards cannot copy in the background.
#endif
  }
};

}  // namespace grotto::cuda

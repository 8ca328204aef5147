#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#define GROTTO_INLINE __device__ __forceinline__

namespace grotto::cuda {

// A run of 32-bit operations, each taking the carry of the one before. The carry lives in the
// hardware's one flag, so only one chain may be under way at a time; `started_` is known at compile
// time once loops are unrolled. The plain C++ half lets the host run the kernels in tests.
class CarryChain {
 public:
#ifdef __CUDA_ARCH__
  GROTTO_INLINE uint32_t add(uint32_t x, uint32_t y) {
    if (continues()) {
      asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(x) : "r"(y));
    } else {
      asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(x) : "r"(y));
    }
    return x;
  }

  GROTTO_INLINE uint32_t subtract(uint32_t x, uint32_t y) {
    if (continues()) {
      asm volatile("subc.cc.u32 %0, %0, %1;" : "+r"(x) : "r"(y));
    } else {
      asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(x) : "r"(y));
    }
    return x;
  }

  // (high, low) += x · y. ptxas fuses each pair into one 64-bit multiply-add.
  GROTTO_INLINE void multiply_add(uint32_t& low, uint32_t& high, uint32_t x, uint32_t y) {
    if (continues()) {
      asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+r"(low), "+r"(high)
                   : "r"(x), "r"(y));
    } else {
      asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+r"(low), "+r"(high)
                   : "r"(x), "r"(y));
    }
  }

 private:
  GROTTO_INLINE bool continues() {
    const bool was_started = started_;
    started_ = true;
    return was_started;
  }

  bool started_ = false;
#else
  GROTTO_INLINE uint32_t add(uint32_t x, uint32_t y) {
    return keep_carry(uint64_t{x} + y + carry_);
  }
  GROTTO_INLINE uint32_t subtract(uint32_t x, uint32_t y) {
    return keep_carry(uint64_t{x} - y - carry_);
  }

  GROTTO_INLINE void multiply_add(uint32_t& low, uint32_t& high, uint32_t x, uint32_t y) {
    const uint64_t product = uint64_t{x} * y;
    low = add(low, static_cast<uint32_t>(product));
    high = add(high, product >> 32);
  }

 private:
  GROTTO_INLINE uint32_t keep_carry(uint64_t result) {
    carry_ = result >> 32 & 1;
    return static_cast<uint32_t>(result);
  }

  uint32_t carry_ = 0;
#endif
};

// x · y + z. Left to itself, the compiler would widen both factors first.
GROTTO_INLINE int64_t multiply_add_signed(int32_t x, int32_t y, int64_t z) {
#ifdef __CUDA_ARCH__
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(z) : "r"(x), "r"(y));
  return z;
#else
  return int64_t{x} * y + z;
#endif
}

}  // namespace grotto::cuda

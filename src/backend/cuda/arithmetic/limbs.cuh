// Integers of several 32-bit limbs.
#pragma once

#include <array>

#include "backend/cuda/arithmetic/carry_chain.cuh"

namespace grotto::cuda {

template <size_t kCount>
using Limbs = std::array<uint32_t, kCount>;  // Low limb first.

template <size_t kCount>
GROTTO_INLINE Limbs<kCount> add(Limbs<kCount> x, const Limbs<kCount>& y) {
  CarryChain chain;
#pragma unroll
  for (size_t i = 0; i < kCount; ++i) x[i] = chain.add(x[i], y[i]);
  return x;
}

// Returns all ones if it borrowed, else zero.
template <size_t kCount>
GROTTO_INLINE uint32_t subtract(Limbs<kCount>& difference, const Limbs<kCount>& x,
                                const Limbs<kCount>& y) {
  CarryChain chain;
#pragma unroll
  for (size_t i = 0; i < kCount; ++i) difference[i] = chain.subtract(x[i], y[i]);
  return chain.subtract(0, 0);
}

// Twice a constant whose top bit is clear.
template <size_t kCount>
constexpr Limbs<kCount> shifted_up(Limbs<kCount> x) {
  for (size_t i = kCount; i-- > 0;) x[i] = x[i] << 1 | (i > 0 ? x[i - 1] >> 31 : 0);
  return x;
}

// The two's complement of an odd constant.
template <size_t kCount>
constexpr Limbs<kCount> negated(Limbs<kCount> x) {
  for (uint32_t& limb : x) limb = ~limb;
  ++x[0];
  return x;
}

}  // namespace grotto::cuda

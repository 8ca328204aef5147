// Points as parameter files hold them: big-endian integers, the imaginary part of each first.
#pragma once

#include "backend/cuda/arithmetic/point.cuh"

namespace grotto::cuda {

// Reversing all the bytes of a coordinate turns either order into the other.
GROTTO_INLINE BaseField reversed(const BaseField& x) {
  BaseField result;
#pragma unroll
  for (int i = 0; i < BaseField::kLimbs; ++i)
    result.limbs[i] = __byte_perm(x.limbs[BaseField::kLimbs - 1 - i], 0, 0x0123);
  return result;
}

GROTTO_INLINE BaseField encoded(const BaseField& x) { return reversed(x.to_integer()); }
GROTTO_INLINE ExtensionField encoded(const ExtensionField& x) {
  return {encoded(x.imaginary), encoded(x.real)};
}

// Any flag bit makes the integer too large, so this refuses compressed points and infinity too.
GROTTO_INLINE BaseField decoded(const BaseField& bytes, bool& is_valid) {
  const BaseField integer = reversed(bytes);
  is_valid &= integer.is_reduced();
  return BaseField::from_integer(integer);
}

GROTTO_INLINE ExtensionField decoded(const ExtensionField& bytes, bool& is_valid) {
  return {decoded(bytes.imaginary, is_valid), decoded(bytes.real, is_valid)};
}

}  // namespace grotto::cuda

#pragma once

#include "backend/cuda/arithmetic/field.cuh"

namespace grotto::cuda {

// real + imaginary · i, where i² = -1. Products are calls: inlined, one point addition would not
// fit the instruction cache.
struct ExtensionField {
  BaseField real;
  BaseField imaginary;

  static GROTTO_INLINE ExtensionField one() { return {BaseField::one(), {}}; }

  GROTTO_INLINE bool is_zero() const { return real.is_zero() && imaginary.is_zero(); }

  friend GROTTO_INLINE ExtensionField operator+(const ExtensionField& x, const ExtensionField& y) {
    return {x.real + y.real, x.imaginary + y.imaginary};
  }

  friend GROTTO_INLINE ExtensionField operator-(const ExtensionField& x, const ExtensionField& y) {
    return {x.real - y.real, x.imaginary - y.imaginary};
  }

  GROTTO_INLINE ExtensionField operator-() const { return {-real, -imaginary}; }

  // Four products with two reductions cost less than Karatsuba's three with three.
  friend __device__ __noinline__ ExtensionField operator*(ExtensionField x, ExtensionField y) {
    return {difference_of_products(x.real, y.real, x.imaginary, y.imaginary),
            BaseField::reduced(loose_sum_of_products(x.real, y.imaginary, x.imaginary, y.real))};
  }

  // The formulas for points allow loose values, but here every value is reduced.
  friend GROTTO_INLINE ExtensionField loose_product(const ExtensionField& x,
                                                    const ExtensionField& y) {
    return x * y;
  }
  static GROTTO_INLINE ExtensionField settled(const ExtensionField& loose) { return loose; }
  static GROTTO_INLINE ExtensionField tightened(const ExtensionField& loose) { return loose; }

  friend GROTTO_INLINE ExtensionField difference_of_products(const ExtensionField& a,
                                                             const ExtensionField& b,
                                                             const ExtensionField& c,
                                                             const ExtensionField& d) {
    return a * b - c * d;
  }

  GROTTO_INLINE ExtensionField squared() const { return square(*this); }

  friend GROTTO_INLINE ExtensionField inverse_of(const ExtensionField& x) {
    const ExtensionField conjugate{x.real, -x.imaginary};
    return conjugate * ExtensionField{inverse_of((x * conjugate).real), {}};
  }

 private:
  static __device__ __noinline__ ExtensionField square(ExtensionField x) {
    return {(x.real + x.imaginary) * (x.real - x.imaginary), (x.real + x.real) * x.imaginary};
  }
};

}  // namespace grotto::cuda

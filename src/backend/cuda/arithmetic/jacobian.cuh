// Points of G1 for work that is mostly doublings, which cost a quarter less here than in XYZZ.
#pragma once

#include "backend/cuda/arithmetic/point.cuh"

namespace grotto::cuda {

// The point (x / z², y / z³), or infinity if z is zero.
//
// No formula here uses the curve's constant. So (x, y) can also be taken as an affine point of the
// isomorphic curve that is scaled by z, and a result comes back when its own z is multiplied by z.
struct JacobianPoint {
  using F = BaseField;

  F x;
  F y;
  F z;

  static GROTTO_INLINE JacobianPoint from(const AffinePoint<F>& p) {
    return {p.x, p.y, p.is_infinity() ? F{} : F::one()};
  }

  GROTTO_INLINE bool is_infinity() const { return z.is_zero(); }
  GROTTO_INLINE JacobianPoint operator-() const { return {x, -y, z}; }

  // (x·factor², y·factor³)
  static GROTTO_INLINE AffinePoint<F> scaled(const F& x, const F& y, const F& factor) {
    const F factor2 = square(factor);
    return {x * factor2, y * loose_product(factor2, factor)};
  }

  // The inverse of zero is zero, so infinity becomes (0, 0).
  GROTTO_INLINE AffinePoint<F> affine() const { return scaled(x, y, inverse_of(z)); }

  // 2M + 5S: dbl-2009-l of the Explicit-Formulas Database.
  GROTTO_INLINE void double_in_place() {
    z = twice(y * z);
    const F xx = square(x);
    const F yy = square(y);
    const F yyyy = square(yy);
    const F s = twice(square(x + yy) - xx - yyyy);
    const F m = twice(xx) + xx;
    x = square(m) - twice(s);
    y = m * (s - x) - twice(twice(twice(yyyy)));
  }

  // 8M + 3S, for a finite `other`. If the two have different x and neither is infinity, the result
  // is the factor by which z grew.
  GROTTO_INLINE F add(const AffinePoint<F>& other) {
    if (is_infinity()) {
      *this = {other.x, other.y, F::one()};
      return {};
    }
    const AffinePoint<F> aligned = scaled(other.x, other.y, z);
    const F dx = aligned.x - x;
    const F dy = aligned.y - y;
    if (dx.is_zero()) {
      *this = dy.is_zero() ? doubled(*this) : JacobianPoint{};
      return {};
    }
    z = z * dx;
    const F dx2 = square(dx);
    const F dx3 = dx * dx2;
    const F q = x * dx2;
    x = square(dy) - dx3 - twice(q);
    y = dy * (q - x) - y * dx3;
    return dx;
  }

  // 12M + 4S, on the curve where `q` is affine.
  static __device__ __noinline__ JacobianPoint sum(JacobianPoint p, JacobianPoint q) {
    if (q.is_infinity()) return p;
    const AffinePoint<F> moved = scaled(p.x, p.y, q.z);
    JacobianPoint result{moved.x, moved.y, p.z};
    result.add({q.x, q.y});
    result.z = result.z * q.z;
    return result;
  }

  // Takes its argument by value, so that a caller's point can stay in registers.
  static __device__ __noinline__ JacobianPoint doubled(JacobianPoint p) {
    p.double_in_place();
    return p;
  }

 private:
  static GROTTO_INLINE F twice(const F& value) { return value + value; }

  // With its squarings inlined, a loop of doublings and additions overflows the instruction cache.
  static __device__ __noinline__ F square(F value) { return value.squared(); }
};

}  // namespace grotto::cuda

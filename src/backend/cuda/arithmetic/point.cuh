// Points of G1 and G2, written once over the field of their coordinates.
#pragma once

#include <type_traits>

#include "algebra/curve.h"
#include "backend/cuda/arithmetic/extension_field.cuh"

namespace grotto::cuda {

template <class Group>
using FieldOf = std::conditional_t<std::is_same_v<Group, G1>, BaseField, ExtensionField>;

// The same bytes as Affine<Group>, with (0, 0) for infinity.
template <class F>
struct AffinePoint {
  F x;
  F y;

  GROTTO_INLINE bool is_infinity() const { return y.is_zero(); }  // No point has order two.
};

// The point (x / zz, y / zzz), where zz³ = zzz². All zeros is infinity. The formulas are the
// 2008 XYZZ set of the Explicit-Formulas Database.
template <class F>
struct XyzzPoint {
  F x;
  F y;
  F zz;
  F zzz;

  static GROTTO_INLINE XyzzPoint from(const AffinePoint<F>& p) {
    return {p.x, p.y, F::one(), F::one()};
  }

  GROTTO_INLINE bool is_infinity() const { return zz.is_zero(); }

  // 8M + 2S, one reduction saved.
  GROTTO_INLINE void add(const AffinePoint<F>& other) {
    if (other.is_infinity()) return;
    if (is_infinity()) {
      *this = from(other);
    } else {
      add_difference(other.x * zz - x, other.y * zzz - y);
    }
  }

  // 12M + 2S
  __device__ __noinline__ void add(const XyzzPoint& other) {
    if (other.is_infinity()) return;
    if (is_infinity()) {
      *this = other;
      return;
    }
    // Scaled to the denominators that the two points share.
    XyzzPoint sum{x * other.zz, y * other.zzz, {}, {}};
    const F dx = other.x * zz - sum.x;
    const F dy = other.y * zzz - sum.y;
    sum.zz = zz * other.zz;
    sum.zzz = zzz * other.zzz;
    sum.add_difference(dx, dy);
    *this = sum;
  }

  // Takes its argument by value, so that a caller's point can stay in registers.
  static __device__ __noinline__ XyzzPoint doubled(XyzzPoint p) {
    const F u = p.y + p.y;
    const F v = u.squared();
    const F w = u * v;
    const F s = p.x * v;
    const F xx = p.x.squared();
    const F m = xx + xx + xx;
    const F x = m.squared() - s - s;
    return {x, sum_of_products(m, s - x, w, -p.y), v * p.zz, w * p.zzz};
  }

 private:
  // Adds the point that lies (dx, dy) away, over this point's denominators.
  GROTTO_INLINE void add_difference(const F& dx, const F& dy) {
    if (dx.is_zero()) {
      *this = dy.is_zero() ? doubled(*this) : XyzzPoint{};
      return;
    }
    const F dx2 = dx.squared();
    const F dx3 = dx * dx2;
    const F q = x * dx2;
    zz = zz * dx2;
    zzz = zzz * dx3;
    x = dy.squared() - dx3 - q - q;
    y = sum_of_products(dy, q - x, dx3, -y);
  }
};

}  // namespace grotto::cuda

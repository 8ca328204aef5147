// Points of G1 and G2, written once over the field of their coordinates.
#pragma once

#include <type_traits>

#include "algebra/curve.h"
#include "backend/cuda/arithmetic/extension_field.cuh"
#include "backend/cuda/arithmetic/shared_factor.cuh"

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

  GROTTO_INLINE XyzzPoint settled() const { return {x, y, F::settled(zz), F::settled(zzz)}; }

  // 8M + 2S. It takes and leaves zz and zzz loose, below 3.4p, so a run of these ends in `settled`.
  GROTTO_INLINE void add(const AffinePoint<F>& other) {
    // One branch serves all the special cases, as dx is also zero if this point is at infinity.
    const F dx = other.x * zz - x;
    if (dx.is_zero() || other.is_infinity()) [[unlikely]] {
      if (other.is_infinity()) return;
      if (is_infinity()) {
        *this = from(other);
      } else {
        add_with_same_x(other.y * zzz - y);
      }
      return;
    }
    const Cube cube = scale_by(dx);
    const auto [new_zzz, other_y] = loose_products(zzz, cube.dx3, other.y);
    zzz = new_zzz;
    finish(cube, F::tightened(other_y) - y);
  }

  // 12M + 2S
  __device__ __noinline__ void add(const XyzzPoint& other) {
    if (other.is_infinity()) return;
    if (is_infinity()) {
      *this = other;
      return;
    }
    // Scaled to the denominators that the two points share.
    const auto [both_zz, own_x] = loose_products(other.zz, zz, x);
    const auto [both_zzz, own_y] = loose_products(other.zzz, zzz, y);
    XyzzPoint sum{F::settled(own_x), F::settled(own_y), both_zz, both_zzz};
    const F other_x = other.x * zz;
    const F other_y = other.y * zzz;
    if (const F dx = other_x - sum.x; dx.is_zero()) [[unlikely]] {
      sum.add_with_same_x(other_y - sum.y);
    } else {
      const Cube cube = sum.scale_by(dx);
      sum.zzz = sum.zzz * cube.dx3;
      sum.zz = F::settled(sum.zz);
      sum.finish(cube, other_y - sum.y);
    }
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
    return {x, difference_of_products(m, s - x, w, p.y), v * p.zz, w * p.zzz};
  }

 private:
  // In these, the other point lies (dx, dy) away, over this point's denominators.
  GROTTO_INLINE void add_with_same_x(const F& dy) {
    *this = dy.is_zero() ? doubled(*this) : XyzzPoint{};
  }

  struct Cube {
    F dx3;
    F x_dx2;
  };

  // Makes the three products with dx², of which one is the sum's zz, left loose.
  GROTTO_INLINE Cube scale_by(const F& dx) {
    const auto [dx3, x_dx2, new_zz] = loose_products(dx.squared(), dx, x, zz);
    zz = new_zz;
    return {F::settled(dx3), F::settled(x_dx2)};
  }

  GROTTO_INLINE void finish(const Cube& cube, const F& dy) {
    x = dy.squared() - cube.dx3 - cube.x_dx2 - cube.x_dx2;
    y = difference_of_products(dy, cube.x_dx2 - x, cube.dx3, y);
  }
};

}  // namespace grotto::cuda

#include "backend/cuda/keys/decode_points.h"

#include "backend/cuda/keys/point_encoding.cuh"
#include "backend/cuda/runtime/launch.cuh"

namespace grotto::cuda {
namespace {

// y² = x³ + 4 in G1, and y² = x³ + 4·(1 + i) in G2.
template <class F>
GROTTO_INLINE bool is_on_curve(const AffinePoint<F>& point) {
  F b = F::one();
  if constexpr (std::is_same_v<F, ExtensionField>) b.imaginary = b.real;
  b = b + b;
  return (point.y.squared() - point.x.squared() * point.x - b - b).is_zero();
}

template <class F>
struct DecodePoint {
  AffinePoint<F>* points;
  uint32_t first;
  uint32_t* first_bad;

  GROTTO_INLINE void operator()(uint32_t i) const {
    bool is_valid = true;
    const AffinePoint<F> point{decoded(points[i].x, is_valid), decoded(points[i].y, is_valid)};
    if (!is_valid || !is_on_curve(point)) atomicMin(first_bad, first + i);
    points[i] = point;
  }
};

}  // namespace

template <class Group>
void decode_points(const Stream& stream, DeviceSpan<Affine<Group>> points, uint32_t first,
                   DeviceSpan<uint32_t> first_bad) {
  using F = FieldOf<Group>;
  launch(stream, points.size,
         DecodePoint<F>{points.template as<AffinePoint<F>>(), first, first_bad.data});
}

template void decode_points(const Stream&, DeviceSpan<Affine<G1>>, uint32_t, DeviceSpan<uint32_t>);
template void decode_points(const Stream&, DeviceSpan<Affine<G2>>, uint32_t, DeviceSpan<uint32_t>);

}  // namespace grotto::cuda

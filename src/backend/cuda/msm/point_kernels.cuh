// What the MSM's kernels need in order to treat G1 and G2 alike, although a point of G2 is held by
// two threads.
#pragma once

#include "backend/cuda/arithmetic/point.cuh"
#include "backend/cuda/arithmetic/split_field.cuh"
#include "backend/cuda/runtime/launch.cuh"

namespace grotto::cuda {

template <class Group>
using MsmField = std::conditional_t<std::is_same_v<Group, G1>, BaseField, SplitField>;

// A whole point in memory, of which each thread reads and writes its own part.
template <template <class> class Point, class F>
class Stored {
 public:
  GROTTO_INLINE Point<F> get() const {
    Point<F> point;
#pragma unroll
    for (size_t i = 0; i < kCoordinates; ++i)
      reinterpret_cast<F*>(&point)[i] = parts_[i][lane_in<F>()];
    return point;
  }

  GROTTO_INLINE void set(const Point<F>& point) {
#pragma unroll
    for (size_t i = 0; i < kCoordinates; ++i)
      parts_[i][lane_in<F>()] = reinterpret_cast<const F*>(&point)[i];
  }

  // The thread's own part, 16 bytes at a time.
  GROTTO_INLINE const uint4& piece(unsigned i) const {
    constexpr unsigned kInCoordinate = sizeof(F) / sizeof(uint4);
    const F& part = parts_[i / kInCoordinate][lane_in<F>()];
    return reinterpret_cast<const uint4*>(&part)[i % kInCoordinate];
  }

 private:
  static constexpr size_t kCoordinates = sizeof(Point<F>) / sizeof(F);

  std::array<std::array<F, kLanes<F>>, kCoordinates> parts_;
};

template <class F>
using StoredAffine = Stored<AffinePoint, F>;
template <class F>
using StoredXyzz = Stored<XyzzPoint, F>;

template <class F, class Body>
struct InLanes {
  Body body;

  GROTTO_INLINE void operator()(uint32_t thread) const { body(thread / kLanes<F>); }
};

// Three blocks on a multiprocessor leave each thread 168 registers.
using PointShape = LaunchShape<128, 3>;

// Runs body(i) for every i below `count`, on as many threads as hold an element of F.
template <class F, class Body>
void launch_for_points(const Stream& stream, size_t count, const Body& body) {
  launch<PointShape>(stream, count * kLanes<F>, InLanes<F, Body>{body});
}

}  // namespace grotto::cuda

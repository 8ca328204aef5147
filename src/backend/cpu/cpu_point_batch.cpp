#include "backend/cpu/cpu_point_batch.h"

#include <numeric>

#include "base/parallel.h"

namespace grotto::cpu {
namespace {

// Most of a circuit's coefficients, and most of a witness, need no multiplication.
Point<G1> scaled(const Point<G1>& point, const Fr& scalar) {
  if (scalar.is_zero() || point.is_infinity()) return {};
  if (scalar == Fr::one()) return point;
  return scalar == -Fr::one() ? -point : scalar * point;
}

class CpuPointBatch final : public PointBatch {
 public:
  void load(std::span<const Affine<G1>> points) override {
    points_.assign(points.begin(), points.end());
  }

  void multiply(std::span<const Fr> scalars) override {
    parallel_for(points_.size(), [&](size_t i) { points_[i] = scaled(points_[i], scalars[i]); });
  }

  // p(±x) = even(x²) ± x · odd(x²)
  void transform(const Domain& domain) override {
    for (size_t half = 1; half < domain.size(); half *= 2) {
      const Fr root = Domain::covering(2 * half).root();
      parallel_for(points_.size() / 2, [&](size_t pair) {
        Point<G1>& even = points_[pair / half * 2 * half + pair % half];
        Point<G1>& odd = (&even)[half];
        const Point<G1> product = scaled(odd, root.pow(pair % half));
        odd = even + -product;
        even += product;
      });
    }
  }

  void store(std::span<Affine<G1>> points) override {
    parallel_for(points.size(), [&](size_t i) { points[i] = points_[i].affine(); });
  }

  void store_sums(std::span<const uint32_t> ends, std::span<Affine<G1>> sums) override {
    parallel_for(ends.size(), [&](size_t i) {
      const Point<G1>* all = points_.data();
      sums[i] = std::reduce(all + (i == 0 ? 0 : ends[i - 1]), all + ends[i]).affine();
    });
  }

 private:
  std::vector<Point<G1>> points_;
};

}  // namespace

BatchDevice batch_device() {
  return {.largest_capacity = 1 << 16,
          .make_batch = [](size_t /*capacity*/) { return std::make_unique<CpuPointBatch>(); }};
}

}  // namespace grotto::cpu

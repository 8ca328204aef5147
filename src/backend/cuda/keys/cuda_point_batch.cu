#include "backend/cuda/keys/cuda_point_batch.h"

#include "backend/cuda/arithmetic/scalar_multiple.cuh"
#include "backend/cuda/runtime/launch.cuh"
#include "backend/cuda/runtime/transfer.h"
#include "base/os/pages.h"

namespace grotto::cuda {
namespace {

using JacobianShape = LaunchShape<128, 3>;

struct LoadPoint {
  const AffinePoint<BaseField>* from;
  JacobianPoint* points;

  GROTTO_INLINE void operator()(uint32_t i) const { points[i] = JacobianPoint::from(from[i]); }
};

// With `ends`, it stores the first point of each run.
struct StorePoint {
  const JacobianPoint* points;
  const uint32_t* ends;
  AffinePoint<BaseField>* to;

  GROTTO_INLINE void operator()(uint32_t i) const {
    to[i] = points[ends == nullptr || i == 0 ? i : ends[i - 1]].affine();
  }
};

struct Multiplication {
  uint32_t point;
  uint32_t scalar;
};

// These three tell each thread its multiplication.
struct OwnScalars {
  static constexpr Recoding kRecoding = Recoding::regular;

  GROTTO_INLINE Multiplication operator()(uint32_t i) const { return {i, i}; }
};

// A radix-4 step joins four transforms of `quarter` points in each of `groups` groups. Point j of
// the last three is multiplied by w^2j, w^j and w^3j, which for j = 0 takes no thread. Neighbouring
// threads are in different groups, so that a warp has one scalar.
struct QuarterTwiddles {
  static constexpr Recoding kRecoding = Recoding::sparse;

  uint32_t groups;
  uint32_t quarter;
  uint32_t stride;  // w is the root's power of this number.

  GROTTO_INLINE Multiplication operator()(uint32_t i) const {
    const uint32_t part = 1 + i / groups % 3;
    const uint32_t j = 1 + i / groups / 3;
    return {(i % groups * 4 + part) * quarter + j, (part == 3 ? 3 : 3 - part) * j * stride};
  }
};

// Between the step's two levels, the last quarter of each group turns by the fourth root of unity.
struct QuarterTurn {
  static constexpr Recoding kRecoding = Recoding::sparse;

  uint32_t quarter;
  uint32_t stride;

  GROTTO_INLINE Multiplication operator()(uint32_t i) const {
    return {(i / quarter * 4 + 3) * quarter + i % quarter, quarter * stride};
  }
};

template <class Choice>
struct MultiplyPoint {
  JacobianPoint* points;
  const Scalar* scalars;
  Choice choose;
  BaseField beta;

  GROTTO_INLINE void operator()(uint32_t i) const {
    const auto [point, scalar] = choose(i);
    points[point] = scalar_multiple(points[point], scalars[scalar], Choice::kRecoding, beta);
  }
};

struct PointButterfly {
  JacobianPoint* points;
  uint32_t half;

  GROTTO_INLINE void operator()(uint32_t pair) const {
    JacobianPoint* low = &points[pair / half * 2 * half + pair % half];
    const JacobianPoint sum = JacobianPoint::sum(*low, low[half]);
    low[half] = JacobianPoint::sum(*low, -low[half]);
    *low = sum;
  }
};

// One level of a tree of additions within each run, which leaves the run's sum in its first point.
struct AddWithinRun {
  JacobianPoint* points;
  const uint32_t* ends;
  uint32_t runs;
  uint32_t distance;

  GROTTO_INLINE void operator()(uint32_t i) const {
    uint32_t run = 0;
    for (uint32_t last = runs - 1; run < last;) {
      const uint32_t middle = (run + last) / 2;
      if (ends[middle] <= i) {
        run = middle + 1;
      } else {
        last = middle;
      }
    }
    const uint32_t place = i - (run == 0 ? 0 : ends[run - 1]);
    if (place % (2 * distance) == 0 && i + distance < ends[run])
      points[i] = JacobianPoint::sum(points[i], points[i + distance]);
  }
};

// The cube root of unity for which u² · (x, y) = (β·x, -y).
BaseField endomorphism_factor() {
  const Point<G1> generator = Point<G1>::generator();
  const Affine<G1> image = (Fr(kCurveParameter).squared() * generator).affine();
  return std::bit_cast<BaseField>(image.x * generator.affine().x.inverse());
}

struct BatchBuffers {
  DeviceSpan<JacobianPoint> points;
  DeviceSpan<Affine<G1>> affine;  // On their way in or out.
  DeviceSpan<Fr> scalars;
  DeviceSpan<uint32_t> ends;

  static BatchBuffers lay_out(Arena& arena, size_t capacity) {
    return {arena.take<JacobianPoint>(capacity), arena.take<Affine<G1>>(capacity),
            arena.take<Fr>(capacity), arena.take<uint32_t>(capacity)};
  }

  static size_t size_in_bytes(size_t capacity) {
    return Arena::measure([&](Arena& arena) { lay_out(arena, capacity); });
  }
};

class CudaPointBatch final : public PointBatch {
 public:
  // The GPU must be the calling thread's current one.
  CudaPointBatch(unsigned ordinal, size_t capacity)
      : ordinal_(ordinal),
        memory_(BatchBuffers::size_in_bytes(capacity)),
        transfer_(std::min(8 * kMiB, capacity * sizeof(Affine<G1>)), Urgency::normal) {
    Arena arena(memory_.span());
    buffers_ = BatchBuffers::lay_out(arena, capacity);
  }

  void load(std::span<const Affine<G1>> points) override {
    select_device(ordinal_);  // All else follows a load, on the same thread.
    count_ = points.size();
    send(points, buffers_.affine);
    run(count_, LoadPoint{buffers_.affine.as<AffinePoint<BaseField>>(), buffers_.points.data});
  }

  void multiply(std::span<const Fr> scalars) override {
    send(scalars, buffers_.scalars);
    multiply_chosen(count_, OwnScalars{});
  }

  // Radix 4, because it trades a quarter of the twiddles for the cheap fourth root of unity.
  void transform(const Domain& domain) override {
    LargeArray<Fr> powers(domain.size());
    powers[0] = Fr::one();
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * domain.root();
    send<Fr>(powers, buffers_.scalars);

    const auto butterflies = [&](uint32_t half) {
      run(count_ / 2, PointButterfly{buffers_.points.data, half});
    };
    const bool has_odd_level = domain.log_size() % 2 == 1;
    if (has_odd_level) butterflies(1);
    for (uint32_t quarter = has_odd_level ? 2 : 1; quarter < domain.size(); quarter *= 4) {
      const uint32_t groups = count_ / (4 * quarter);
      const uint32_t stride = domain.size() / (4 * quarter);
      multiply_chosen(3 * groups * (quarter - 1), QuarterTwiddles{groups, quarter, stride});
      butterflies(quarter);
      multiply_chosen(count_ / 4, QuarterTurn{quarter, stride});
      butterflies(2 * quarter);
    }
  }

  void store(std::span<Affine<G1>> points) override { fetch(nullptr, points); }

  void store_sums(std::span<const uint32_t> ends, std::span<Affine<G1>> sums) override {
    send(ends, buffers_.ends);
    uint32_t longest = ends[0];
    for (size_t i = 1; i < ends.size(); ++i) longest = std::max(longest, ends[i] - ends[i - 1]);
    for (uint32_t distance = 1; distance < longest; distance *= 2) {
      run(count_, AddWithinRun{buffers_.points.data, buffers_.ends.data,
                               static_cast<uint32_t>(ends.size()), distance});
    }
    fetch(buffers_.ends.data, sums);
  }

 private:
  template <class Body>
  void run(size_t count, const Body& body) const {
    launch<JacobianShape>(transfer_.stream(), count, body);
  }

  template <class Choice>
  void multiply_chosen(size_t count, const Choice& choice) const {
    run(count,
        MultiplyPoint<Choice>{buffers_.points.data, buffers_.scalars.as<Scalar>(), choice, beta_});
  }

  template <class T>
  void send(std::span<const T> from, DeviceSpan<T> to) {
    if (from.size() > to.size) throw std::logic_error("a batch was given more than it can hold");
    transfer_.send(transfer_.stream(), from, to.subspan(0, from.size()));
  }

  void fetch(const uint32_t* ends, std::span<Affine<G1>> to) {
    run(to.size(),
        StorePoint{buffers_.points.data, ends, buffers_.affine.as<AffinePoint<BaseField>>()});
    transfer_.download(buffers_.affine.subspan(0, to.size()).bytes(), bytes_of(to));
  }

  BaseField beta_ = endomorphism_factor();
  unsigned ordinal_;
  DeviceMemory memory_;
  Transfer transfer_;
  BatchBuffers buffers_;
  uint32_t count_ = 0;
};

}  // namespace

BatchDevice batch_device(unsigned ordinal, uint64_t device_bytes) {
  // While some batches are read, written or on the bus, the others keep the card busy. A larger one
  // would be no faster, and would only lengthen the kernels.
  constexpr size_t kBatches = 4;
  size_t capacity = 1 << 20;
  while (capacity > 0 && kBatches * BatchBuffers::size_in_bytes(capacity) > device_bytes)
    capacity /= 2;
  return {kBatches, capacity, [ordinal](size_t points) {
            select_device(ordinal);
            return std::make_unique<CudaPointBatch>(ordinal, points);
          }};
}

}  // namespace grotto::cuda

#include "backend/cuda/keys/generator.h"

#include <algorithm>

#include "backend/cuda/keys/point_encoding.cuh"
#include "backend/cuda/runtime/launch.cuh"
#include "backend/cuda/runtime/transfer.h"

namespace grotto::cuda {
namespace {

using Shape = LaunchShape<128, 2>;
constexpr size_t kChunk = 1 << 22;

// table[window][digit] = digit · 2^(window · width) · generator
template <class F>
struct FillTable {
  const AffinePoint<F>* window_bases;
  unsigned width;
  XyzzPoint<F>* table;

  GROTTO_INLINE void operator()(uint32_t i) const {
    const auto base = XyzzPoint<F>::from(window_bases[i >> width]);
    XyzzPoint<F> multiple{};
    for (unsigned bit = width; bit-- > 0;) {
      multiple = XyzzPoint<F>::doubled(multiple);
      if ((i >> bit & 1) != 0) multiple.add(base);
    }
    table[i] = multiple;
  }
};

// A thread takes several scalars, so that they can share the inversion that makes them affine.
template <class F>
struct MultiplyBatch {
  static constexpr uint32_t kSize = 8;

  const Scalar* scalars;
  uint32_t count;
  const XyzzPoint<F>* table;
  unsigned width;  // Divides 32.
  AffinePoint<F>* encodings;

  GROTTO_INLINE void operator()(uint32_t batch) const {
    const uint32_t first = batch * kSize;
    const uint32_t size = count - first < kSize ? count - first : kSize;
    std::array<XyzzPoint<F>, kSize> points;
    std::array<F, kSize> products_before;
    F product = F::one();
#pragma unroll 1
    for (uint32_t i = 0; i < size; ++i) {
      points[i] = multiple(scalars[first + i].to_integer());
      products_before[i] = product;
      product = product * points[i].zzz;
    }

    F inverse = inverse_of(product);
#pragma unroll 1
    for (uint32_t i = size; i-- > 0;) {
      const F over_zzz = inverse * products_before[i];
      inverse = inverse * points[i].zzz;
      encodings[first + i] = {encoded(points[i].x * (points[i].zz * over_zzz).squared()),
                              encoded(points[i].y * over_zzz)};
    }
  }

  GROTTO_INLINE XyzzPoint<F> multiple(const Scalar& integer) const {
    XyzzPoint<F> sum{};
    for (unsigned bit = 0; bit < 256; bit += width) {
      sum.add(
          table[(bit / width) << width | (integer.limbs[bit / 32] >> bit % 32) % (1U << width)]);
    }
    return sum;
  }
};

}  // namespace

template <class Group>
void write_generator_multiples(std::span<const Fr> scalars, std::span<uint8_t> encoded,
                               const Progress& progress) {
  using F = FieldOf<Group>;
  const unsigned width = scalars.size() > 1 << 20 ? 16 : 8;
  std::vector<Affine<Group>> bases;
  for (auto base = Point<Group>::generator(); bases.size() < 256 / width;
       base = base.times_power_of_two(width)) {
    bases.push_back(base.affine());
  }

  const auto lay_out = [&](Arena& arena) {
    const size_t chunk = std::min(kChunk, scalars.size());
    return std::tuple{arena.take<AffinePoint<F>>(bases.size()),
                      arena.take<XyzzPoint<F>>(bases.size() << width), arena.take<Scalar>(chunk),
                      arena.take<AffinePoint<F>>(chunk)};
  };
  const DeviceMemory memory(Arena::measure(lay_out));
  Arena arena(memory.span());
  const auto [window_bases, table, inputs, outputs] = lay_out(arena);

  Transfer transfer(64 * kMiB, Urgency::normal);
  transfer.upload(bases, window_bases);
  launch<Shape>(transfer.stream(), table.size, FillTable<F>{window_bases.data, width, table.data});
  for (size_t first = 0; first < scalars.size(); first += kChunk) {
    const uint32_t count = std::min(kChunk, scalars.size() - first);
    transfer.upload(scalars.subspan(first), inputs.subspan(0, count));
    launch<Shape>(transfer.stream(),
                  (count + MultiplyBatch<F>::kSize - 1) / MultiplyBatch<F>::kSize,
                  MultiplyBatch<F>{inputs.data, count, table.data, width, outputs.data});
    transfer.download(outputs.subspan(0, count).bytes(),
                      encoded.subspan(first * sizeof(AffinePoint<F>)));
    progress(first + count, scalars.size());
  }
}

template void write_generator_multiples<G1>(std::span<const Fr>, std::span<uint8_t>,
                                            const Progress&);
template void write_generator_multiples<G2>(std::span<const Fr>, std::span<uint8_t>,
                                            const Progress&);

}  // namespace grotto::cuda

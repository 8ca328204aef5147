#include "backend/cuda/ntt.h"

#include <algorithm>

#include "backend/cuda/arithmetic/fixed_factor.cuh"
#include "backend/cuda/launch.cuh"

namespace grotto::cuda {
namespace {

GROTTO_INLINE Scalar join(uint4 low, uint4 high) {
  return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

// Some whole columns in shared memory, one after another. Elements are split in two and their
// places scrambled, so that threads which step through them by any power of two hit different
// banks.
class Tile {
 public:
  GROTTO_INLINE explicit Tile(unsigned log_size)
      : low_(dynamic_shared_memory()), high_(low_ + (1U << log_size)) {}

  GROTTO_INLINE Scalar get(uint32_t index) const {
    return join(low_[place(index)], high_[place(index)]);
  }

  GROTTO_INLINE void set(uint32_t index, const Scalar& x) {
    low_[place(index)] = {x.limbs[0], x.limbs[1], x.limbs[2], x.limbs[3]};
    high_[place(index)] = {x.limbs[4], x.limbs[5], x.limbs[6], x.limbs[7]};
  }

 private:
  static GROTTO_INLINE uint32_t place(uint32_t index) {
    return index ^ ((index >> 3 ^ index >> 6 ^ index >> 9) & 7);
  }

  uint4* low_;
  uint4* high_;
};

struct PassView {
  Scalar* data;
  const uint4* roots;
  const Scalar* low;
  const Scalar* high;
  unsigned log_rows;
  unsigned log_stride;
  unsigned log_tile;

  struct Element {
    uint32_t row;
    uint32_t column;
    uint32_t in_tile;
    uint32_t in_data;
  };

  // The block's n-th element, counted so that neighbouring threads touch neighbouring memory.
  GROTTO_INLINE Element element(uint32_t n) const {
    const unsigned log_columns = log_tile - log_rows;
    const uint32_t row = log_stride == 0 ? n % (1U << log_rows) : n >> log_columns;
    const uint32_t tile_column = log_stride == 0 ? n >> log_rows : n % (1U << log_columns);
    const uint32_t overall_column = blockIdx.x << log_columns | tile_column;
    const uint32_t matrix = overall_column >> log_stride;
    const uint32_t column = overall_column % (1U << log_stride);
    return {row, column, tile_column << log_rows | row,
            (matrix << log_rows | row) << log_stride | column};
  }

  GROTTO_INLINE Scalar with_factor(Scalar x, const Element& at) const {
    constexpr unsigned kLogLow = Ntt::Pass::kLogLowColumns;
    if (low != nullptr)
      x = x * low[at.row << (log_stride < kLogLow ? log_stride : kLogLow) |
                  at.column % (1U << kLogLow)];
    if (high != nullptr) x = x * high[at.row << (log_stride - kLogLow) | at.column >> kLogLow];
    return x;
  }

  GROTTO_INLINE FixedFactor root(uint32_t exponent) const {
    FixedFactor root;
#pragma unroll
    for (unsigned j = 0; j < 4; ++j) {
      root.copies[j] = join(roots[(2 * j << (log_rows - 1)) + exponent],
                            roots[((2 * j + 1) << (log_rows - 1)) + exponent]);
    }
    return root;
  }

  // The butterflies between elements 2^level apart. A thread loads its root once for both halves
  // of the tile. Those with one root are numbered together, so that whole warps skip the
  // multiplication by one.
  template <bool kToValues>
  GROTTO_INLINE void butterflies(Tile& tile, unsigned level) const {
    const unsigned log_half = log_tile > log_rows ? log_tile - 1 : log_tile;
    const unsigned log_groups = log_half - 1 - level;
    for (uint32_t n = threadIdx.x; n < 1U << (log_half - 1); n += blockDim.x) {
      const uint32_t offset = n >> log_groups;
      const FixedFactor w = root(offset << (log_rows - 1 - level));
      const auto turned = [&](const Scalar& x) { return offset == 0 ? x : x * w; };

#pragma unroll 1
      for (uint32_t first = (n % (1U << log_groups)) << (level + 1) | offset;
           first < 1U << log_tile; first += 1U << log_half) {
        const uint32_t second = first | 1U << level;
        const Scalar y = kToValues ? turned(tile.get(second)) : tile.get(second);
        const Scalar x = tile.get(first);
        tile.set(first, x + y);
        tile.set(second, kToValues ? x - y : turned(x - y));
      }
    }
  }

  template <bool kToValues>
  GROTTO_INLINE void transform(Tile& tile) const {
    for (unsigned step = 0; step < log_rows; ++step) {
      butterflies<kToValues>(tile, kToValues ? step : log_rows - 1 - step);
      __syncthreads();
    }
  }

  // Calls body(element) for this thread's share of the tile.
  template <class Body>
  GROTTO_INLINE void for_each_element(const Body& body) const {
    for (uint32_t n = threadIdx.x; n < 1U << log_tile; n += blockDim.x) body(element(n));
  }
};

constexpr unsigned kResidentTiles = TileShape::kResidentThreads / TileShape::kMostThreads;

// Interpolation is evaluation run backwards with the inverse tables.
template <bool kToValues>
__global__ void __launch_bounds__(TileShape::kMostThreads, kResidentTiles)
    transform_columns(PassView pass) {
  Tile tile(pass.log_tile);
  pass.for_each_element([&](const PassView::Element& at) {
    tile.set(at.in_tile,
             kToValues ? pass.with_factor(pass.data[at.in_data], at) : pass.data[at.in_data]);
  });
  __syncthreads();
  pass.transform<kToValues>(tile);
  pass.for_each_element([&](const PassView::Element& at) {
    pass.data[at.in_data] =
        kToValues ? tile.get(at.in_tile) : pass.with_factor(tile.get(at.in_tile), at);
  });
}

// x · k / 2^32, for an eighth of the price of a product.
GROTTO_INLINE Scalar times_limb(const Scalar& x, uint32_t k) {
  MontgomerySum<ScalarModulus> sum;
  sum.add_row(x.limbs, k);
  sum.shed_limb();
  return Scalar::reduced({sum.total()});
}

// The last pass of an interpolation and the first of an evaluation have the same tiles, and without
// a coset they have no factors. So coefficient k is multiplied by k in between, in shared memory.
__global__ void __launch_bounds__(TileShape::kMostThreads, kResidentTiles)
    differentiate_columns(PassView last, PassView first, unsigned log_size) {
  Tile tile(last.log_tile);
  last.for_each_element(
      [&](const PassView::Element& at) { tile.set(at.in_tile, last.data[at.in_data]); });
  __syncthreads();
  last.transform<false>(tile);
  last.for_each_element([&](const PassView::Element& at) {
    tile.set(at.in_tile, times_limb(tile.get(at.in_tile), __brev(at.in_data) >> (32 - log_size)));
  });
  __syncthreads();
  first.transform<true>(tile);
  first.for_each_element(
      [&](const PassView::Element& at) { first.data[at.in_data] = tile.get(at.in_tile); });
}

unsigned log_tile_of(const Ntt& ntt) { return std::min(ntt.domain.log_size(), ntt.tile.log_size); }

Grid grid_of(const Ntt& ntt) {
  return {ntt.domain.size() >> log_tile_of(ntt), ntt.tile.threads, sizeof(Fr) << log_tile_of(ntt)};
}

PassView view_of(const Ntt& ntt, const Ntt::Pass& pass, DeviceSpan<Fr> data) {
  const auto table_or_null = [](DeviceSpan<Fr> table) {
    return table.size == 0 ? nullptr : table.as<Scalar>();
  };
  return {data.as<Scalar>(),        pass.roots.as<uint4>(), table_or_null(pass.low),
          table_or_null(pass.high), pass.log_rows,          pass.log_stride,
          log_tile_of(ntt)};
}

void run_passes(const Stream& stream, const Ntt& ntt, std::span<const Ntt::Pass> passes,
                DeviceSpan<Fr> data) {
  const auto kernel = ntt.direction == Ntt::Direction::to_values ? transform_columns<true>
                                                                 : transform_columns<false>;
  for (const Ntt::Pass& pass : passes)
    launch_blocks(stream, kernel, grid_of(ntt), view_of(ntt, pass, data));
}

}  // namespace

void transform(const Stream& stream, const Ntt& ntt, DeviceSpan<Fr> data) {
  run_passes(stream, ntt, ntt.passes, data);
}

void differentiate(const Stream& stream, const Ntt& from_domain, const Ntt& to_domain,
                   DeviceSpan<Fr> values) {
  const size_t unfused = from_domain.passes.size() - 1;
  run_passes(stream, from_domain, std::span(from_domain.passes).first(unfused), values);
  launch_blocks(stream, differentiate_columns, grid_of(to_domain),
                view_of(from_domain, from_domain.passes.back(), values),
                view_of(to_domain, to_domain.passes.front(), values), to_domain.domain.log_size());
  run_passes(stream, to_domain, std::span(to_domain.passes).last(unfused), values);
}

}  // namespace grotto::cuda

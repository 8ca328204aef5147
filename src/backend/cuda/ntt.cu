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
  template <bool kEvaluate>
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
        const Scalar y = kEvaluate ? turned(tile.get(second)) : tile.get(second);
        const Scalar x = tile.get(first);
        tile.set(first, x + y);
        tile.set(second, kEvaluate ? x - y : turned(x - y));
      }
    }
  }
};

// Interpolation is evaluation run backwards with the inverse tables.
template <bool kEvaluate>
__global__ void __launch_bounds__(TileShape::kMostThreads,
                                  TileShape::kResidentThreads / TileShape::kMostThreads)
    transform_columns(PassView pass) {
  Tile tile(pass.log_tile);
  for (uint32_t n = threadIdx.x; n < 1U << pass.log_tile; n += blockDim.x) {
    const auto at = pass.element(n);
    tile.set(at.in_tile,
             kEvaluate ? pass.with_factor(pass.data[at.in_data], at) : pass.data[at.in_data]);
  }
  __syncthreads();

  for (unsigned step = 0; step < pass.log_rows; ++step) {
    pass.butterflies<kEvaluate>(tile, kEvaluate ? step : pass.log_rows - 1 - step);
    __syncthreads();
  }

  for (uint32_t n = threadIdx.x; n < 1U << pass.log_tile; n += blockDim.x) {
    const auto at = pass.element(n);
    pass.data[at.in_data] =
        kEvaluate ? tile.get(at.in_tile) : pass.with_factor(tile.get(at.in_tile), at);
  }
}

const Scalar* table_or_null(DeviceSpan<Fr> table) {
  return table.size == 0 ? nullptr : table.as<Scalar>();
}

}  // namespace

void Ntt::run(const Stream& stream, DeviceSpan<Fr> data) const {
  const unsigned log_tile = std::min(domain_.log_size(), tile_.log_size);
  const auto kernel =
      direction_ == Direction::evaluate ? transform_columns<true> : transform_columns<false>;
  for (const Pass& pass : passes_) {
    launch_blocks(stream, kernel, {data.size >> log_tile, tile_.threads, sizeof(Fr) << log_tile},
                  PassView{data.as<Scalar>(), pass.roots.as<uint4>(), table_or_null(pass.low),
                           table_or_null(pass.high), pass.log_rows, pass.log_stride, log_tile});
  }
}

}  // namespace grotto::cuda

#include "backend/cuda/quotient/ntt.h"

#include <algorithm>

#include "backend/cuda/quotient/butterfly.cuh"

namespace grotto::cuda {
namespace {

// A tile is some whole columns in shared memory, one after another.
struct PassView {
  Scalar* data;
  const uint4* roots;
  const Scalar* low;
  const Scalar* high;
  unsigned log_rows;
  unsigned log_stride;
  unsigned log_tile;

  // Two elements in neighbouring rows of a column.
  struct Pair {
    Place in_tile;
    uint32_t in_data;
  };
  using Values = std::array<Scalar, 2>;

  // Calls body(pair) for this thread's share of the tile. Neighbouring threads touch neighbouring
  // memory.
  template <class Body>
  GROTTO_INLINE void for_each_pair(const Body& body) const {
    const unsigned log_columns = log_stride == 0 ? 0 : log_tile - log_rows;
    const uint32_t first_column = blockIdx.x << (log_tile - log_rows);
    const uint32_t first =
        (first_column >> log_stride << (log_rows + log_stride)) | first_column % (1U << log_stride);
#pragma unroll 1
    for (uint32_t n = threadIdx.x; n < 1U << (log_tile - 1); n += blockDim.x) {
      const uint32_t column = n % (1U << log_columns);
      const uint32_t row = n >> log_columns << 1;
      body(Pair{Place(column << log_rows | row), first | row << log_stride | column});
    }
  }

  GROTTO_INLINE uint32_t second_in_data(const Pair& at) const {
    return at.in_data | 1U << log_stride;
  }

  GROTTO_INLINE Values read(const Pair& at) const {
    return {data[at.in_data], data[second_in_data(at)]};
  }

  GROTTO_INLINE void write(const Pair& at, const Values& values) const {
    data[at.in_data] = values[0];
    data[second_in_data(at)] = values[1];
  }

  static GROTTO_INLINE Values get(const Pair& at) {
    return {at.in_tile.get(), (at.in_tile | Place(1)).get()};
  }

  static GROTTO_INLINE void set(const Pair& at, const Values& values) {
    at.in_tile.set(values[0]);
    (at.in_tile | Place(1)).set(values[1]);
  }

  GROTTO_INLINE Values with_factors(const Pair& at, Values values) const {
    const unsigned log_low =
        log_stride < Ntt::Pass::kLogLowColumns ? log_stride : Ntt::Pass::kLogLowColumns;
    const uint32_t in_matrix = at.in_data % (1U << (log_rows + log_stride));
    const auto multiply_by = [&](const Scalar* factor, unsigned log_row_length) {
      const Values factors{factor[0], factor[1U << log_row_length]};
      values = {values[0] * factors[0], values[1] * factors[1]};
    };
    if (low != nullptr)
      multiply_by(low + (in_matrix >> log_stride << log_low | in_matrix % (1U << log_low)),
                  log_low);
    if (high != nullptr) multiply_by(high + (in_matrix >> log_low), log_stride - log_low);
    return values;
  }

  // Where the levels are odd in number, the lowest is left over. It has no roots.
  GROTTO_INLINE Values with_odd_level(const Values& values) const {
    if (log_rows % 2 == 0) return values;
    return {values[0] + values[1], values[0] - values[1]};
  }

  // The butterflies among four elements that lie 2^level apart. Those with the same roots are
  // numbered together, so that whole warps skip the multiplications by one.
  template <bool kToValues>
  GROTTO_INLINE void two_levels(unsigned level) const {
    const unsigned log_groups = log_tile - 2 - level;
    const Place one_up(1U << level);
    const Place two_up(2U << level);
#pragma unroll 1
    for (uint32_t n = threadIdx.x; n < 1U << (log_tile - 2); n += blockDim.x) {
      const uint32_t offset = n >> log_groups;
      const Place first((n % (1U << log_groups)) << (level + 2) | offset);
      const Quad quad{first, first | one_up, first | two_up, first | one_up | two_up};
      const Twiddles twiddles(roots, 1U << level, offset);
      kToValues ? butterfly_to_values(quad, twiddles) : butterfly_to_coefficients(quad, twiddles);
    }
    __syncthreads();
  }

  // All the levels but an odd one.
  template <bool kToValues>
  GROTTO_INLINE void transform() const {
    __syncthreads();
#pragma unroll 1
    for (unsigned done = 0; done + 2 <= log_rows; done += 2)
      two_levels<kToValues>(kToValues ? log_rows % 2 + done : log_rows - 2 - done);
  }
};

constexpr unsigned kLogTile = 10;

// No block is this large. As a launch bound, it leaves each thread 96 registers, and so lets a
// multiprocessor hold five blocks of 128 threads.
constexpr unsigned kResidentThreads = 640;

// Interpolation is evaluation run backwards with the inverse tables.
template <bool kToValues>
__global__ void __launch_bounds__(kResidentThreads, 1) transform_columns(PassView pass) {
  pass.for_each_pair([&](const PassView::Pair& at) {
    pass.set(at,
             kToValues ? pass.with_odd_level(pass.with_factors(at, pass.read(at))) : pass.read(at));
  });
  pass.transform<kToValues>();
  pass.for_each_pair([&](const PassView::Pair& at) {
    pass.write(at,
               kToValues ? pass.get(at) : pass.with_factors(at, pass.with_odd_level(pass.get(at))));
  });
}

// x · k / 2^32, for an eighth of the price of a product.
GROTTO_INLINE Scalar times_limb(const Scalar& x, uint32_t k) {
  MontgomerySum<ScalarModulus> sum;
  sum.add_row(x.limbs, k);
  sum.shed_limb();
  return Scalar{sum.total()} - Scalar{sum.debt()};
}

// The last pass of an interpolation and the first of an evaluation have the same tiles, and without
// a coset they have no factors. So coefficient k is multiplied by k in between, in shared memory.
__global__ void __launch_bounds__(kResidentThreads, 1)
    differentiate_columns(PassView last, PassView first, unsigned log_size) {
  last.for_each_pair([&](const PassView::Pair& at) { last.set(at, last.read(at)); });
  last.transform<false>();
  last.for_each_pair([&](const PassView::Pair& at) {
    const auto [x, y] = last.with_odd_level(last.get(at));
    const uint32_t k = __brev(at.in_data) >> (32 - log_size);
    last.set(at, last.with_odd_level({times_limb(x, k), times_limb(y, k | 1U << (log_size - 1))}));
  });
  first.transform<true>();
  first.for_each_pair([&](const PassView::Pair& at) { first.write(at, first.get(at)); });
}

unsigned log_tile_of(const Ntt& ntt) { return std::min(ntt.domain.log_size(), kLogTile); }

// Places are scrambled within rows of eight elements, so even a smaller tile takes a whole row.
Grid grid_of(const Ntt& ntt, unsigned threads) {
  return {ntt.domain.size() >> log_tile_of(ntt), threads,
          sizeof(Fr) << std::max(log_tile_of(ntt), 3U)};
}

PassView view_of(const Ntt& ntt, const Ntt::Pass& pass, DeviceSpan<Fr> data) {
  const auto table_or_null = [](DeviceSpan<Fr> table) {
    return table.size == 0 ? nullptr : table.as<Scalar>();
  };
  return {data.as<Scalar>(),        ntt.roots.as<uint4>(), table_or_null(pass.low),
          table_or_null(pass.high), pass.log_rows,         pass.log_stride,
          log_tile_of(ntt)};
}

void run_passes(const Stream& stream, const Ntt& ntt, std::span<const Ntt::Pass> passes,
                DeviceSpan<Fr> data, unsigned threads) {
  const auto kernel = ntt.direction == Ntt::Direction::to_values ? transform_columns<true>
                                                                 : transform_columns<false>;
  for (const Ntt::Pass& pass : passes)
    launch_blocks(stream, kernel, grid_of(ntt, threads), view_of(ntt, pass, data));
}

}  // namespace

unsigned threads_for_tile() {
  return shared_bytes_per_multiprocessor() / (sizeof(Fr) << kLogTile) >= 4 ? 128 : 256;
}

void transform(const Stream& stream, const Ntt& ntt, DeviceSpan<Fr> data, unsigned threads) {
  run_passes(stream, ntt, ntt.passes, data, threads);
}

void differentiate(const Stream& stream, const Ntt& from_domain, const Ntt& to_domain,
                   DeviceSpan<Fr> values) {
  const unsigned threads = threads_for_tile();
  const size_t unfused = from_domain.passes.size() - 1;
  run_passes(stream, from_domain, std::span(from_domain.passes).first(unfused), values, threads);
  launch_blocks(stream, differentiate_columns, grid_of(to_domain, threads),
                view_of(from_domain, from_domain.passes.back(), values),
                view_of(to_domain, to_domain.passes.front(), values), to_domain.domain.log_size());
  run_passes(stream, to_domain, std::span(to_domain.passes).last(unfused), values, threads);
}

}  // namespace grotto::cuda

#include "derivation/products.h"

#include <numeric>

namespace grotto::derivation {
namespace {

template <class T>
LargeArray<T> piece_of(const Source<T>& source, size_t first, size_t size) {
  LargeArray<T> piece(size);
  read_in_parallel(source, first, std::span(piece));
  return piece;
}

}  // namespace

Point<G1> inner_product(Crew& crew, size_t count, const Source<Fr>& scalars,
                        const Source<Base>& points) {
  const size_t length = crew.sizes().batch_points;
  std::vector<Base> sums(divide_up(count, length));
  crew.share_ranges(count, length, [&](PointBatch& batch, size_t first, size_t size) {
    batch.load(piece_of(points, first, size));
    batch.multiply(piece_of(scalars, first, size));
    batch.store_sums(std::array{static_cast<uint32_t>(size)}, {&sums[first / length], 1});
    crew.report(size * Cost::kProduct);
  });
  return std::accumulate(sums.begin(), sums.end(), Point<G1>());
}

void multiply_add(Crew& crew, size_t count, const Source<Fr>& scalars, const Source<Base>& points,
                  const Source<Base>& addends, const ScratchFile& result) {
  const auto run = [&](PointBatch& batch, size_t first, size_t size) {
    LargeArray<Base> sums = piece_of(points, first, size);
    batch.load(sums);
    batch.multiply(piece_of(scalars, first, size));
    batch.store(sums);

    const LargeArray<Base> others = piece_of(addends, first, size);
    LargeArray<Base> pairs(2 * size);
    std::vector<uint32_t> ends(size);
    parallel_ranges(size, 1 << 12, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        pairs[2 * i] = sums[i];
        pairs[2 * i + 1] = others[i];
        ends[i] = 2 * i + 2;
      }
    });
    batch.load(pairs);
    batch.store_sums(ends, sums);
    result.write(first, std::span(sums));
    crew.report(size * Cost::kProduct);
  };
  crew.share_ranges(count, crew.sizes().batch_points / 2, run);
}

}  // namespace grotto::derivation

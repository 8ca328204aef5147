#include "r1cs/row_values.h"

#include <algorithm>

#include "base/parallel.h"

namespace grotto {

void evaluate_side(const Circuit& circuit, const Witness& witness, Side side, size_t first,
                   std::span<Fr> values) {
  const size_t end = std::min<size_t>(first + values.size(), circuit.row_count);
  auto placement = std::ranges::upper_bound(circuit.placements, first, {}, &Placement::first_row);
  size_t row = first;
  for (--placement; row < end; ++placement) {
    const Block& block = circuit.blocks[placement->block];
    for (; row < end && row - placement->first_row < block.row_count(); ++row) {
      const uint32_t own = row - placement->first_row;
      values[row - first] = witness.evaluate(
          circuit, *placement, side == Side::a ? block.shortest_a(own) : block.row(own, Matrix::b));
    }
  }
  std::ranges::fill(values.subspan(row - first), Fr());
}

LargeArray<Fr> evaluate_side(const Circuit& circuit, const Witness& witness, Side side,
                             size_t count) {
  LargeArray<Fr> values(count);
  parallel_ranges(count, 1 << 12, [&](size_t begin, size_t end) {
    evaluate_side(circuit, witness, side, begin, std::span(values).subspan(begin, end - begin));
  });
  return values;
}

}  // namespace grotto

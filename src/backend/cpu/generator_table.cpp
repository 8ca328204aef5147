#include "backend/cpu/generator_table.h"

#include "algebra/affine_batch.h"
#include "base/parallel.h"

namespace grotto::cpu {

template <class Group>
GeneratorTable<Group>::GeneratorTable(size_t scalar_count)
    : width_(std::clamp(static_cast<int>(std::bit_width(scalar_count)) - 5, 2, 16)),
      windows_((Fr::kBits + width_ - 1) / width_) {
  parallel_for(windows_.size(), [&](size_t window) {
    std::vector<Point<Group>> multiples{
        Point<Group>::generator().times_power_of_two(window * width_)};
    while (multiples.size() + 1 < size_t{1} << width_) {
      multiples.push_back(multiples.back() + multiples.front());
    }
    windows_[window] = to_affine<Group>(multiples);
    windows_[window].insert(windows_[window].begin(), Affine<Group>());
  });
}

template <class Group>
std::vector<Affine<Group>> GeneratorTable<Group>::multiply(std::span<const Fr> scalars) const {
  std::vector<Fr::Limbs> integers(scalars.size());
  std::ranges::transform(scalars, integers.begin(), &Fr::limbs);

  std::vector<Affine<Group>> sums(scalars.size());
  AffineBatch<Group> batch(scalars.size());
  for (size_t window = 0; window < windows_.size(); ++window) {
    for (size_t i = 0; i < scalars.size(); ++i) {
      const size_t digit = bits_of(integers[i], window * width_, width_);
      if (digit == 0) continue;
      // The two never have the same x: the sum is a smaller multiple of the generator than its
      // addend, and together they stay below the group's order.
      const Affine<Group>& addend = windows_[window][digit];
      if (sums[i].is_infinity()) {
        sums[i] = addend;
      } else {
        batch.add(sums[i], addend);
      }
    }
    batch.flush();
  }
  return sums;
}

template class GeneratorTable<G1>;
template class GeneratorTable<G2>;

}  // namespace grotto::cpu

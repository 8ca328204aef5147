#include "backend/cpu/generator_table.h"

#include "algebra/batch_inverse.h"
#include "base/parallel.h"

namespace grotto::cpu {
namespace {

size_t digit(const Fr::Limbs& limbs, size_t first_bit, unsigned width) {
  const size_t limb = first_bit / 64;
  const __uint128_t above = limb + 1 < limbs.size() ? limbs[limb + 1] : 0;
  return static_cast<size_t>((above << 64 | limbs[limb]) >> first_bit % 64) % (size_t{1} << width);
}

// sums[i] += addends[i] in affine form, sharing one inversion. No pair has the same x: a sum is a
// smaller multiple of the generator than its addend, and together they stay below the group order.
template <class Group>
void add_all(std::span<Affine<Group>> sums, std::span<const Affine<Group>> addends) {
  std::vector<size_t> pending;
  std::vector<typename Group::Field> runs;
  for (size_t i = 0; i < sums.size(); ++i) {
    if (sums[i].is_infinity()) {
      sums[i] = addends[i];
    } else if (!addends[i].is_infinity()) {
      pending.push_back(i);
      runs.push_back(addends[i].x - sums[i].x);
    }
  }
  invert_all(std::span(runs));
  for (size_t k = 0; k < pending.size(); ++k) {
    Affine<Group>& p = sums[pending[k]];
    const Affine<Group>& q = addends[pending[k]];
    const auto slope = (q.y - p.y) * runs[k];
    const auto x = slope * slope - p.x - q.x;
    p = {x, slope * (p.x - x) - p.y};
  }
}

}  // namespace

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
  std::vector<Affine<Group>> addends(scalars.size());
  for (size_t window = 0; window < windows_.size(); ++window) {
    for (size_t i = 0; i < scalars.size(); ++i) {
      addends[i] = windows_[window][digit(integers[i], window * width_, width_)];
    }
    add_all<Group>(sums, addends);
  }
  return sums;
}

template class GeneratorTable<G1>;
template class GeneratorTable<G2>;

}  // namespace grotto::cpu

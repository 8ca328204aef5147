#include "algebra/msm.h"

#include <algorithm>
#include <numeric>

#include "base/pages.h"
#include "base/parallel.h"

namespace grotto {
namespace {

template <class Group>
auto raw(BaseList<Group> bases) {
  return reinterpret_cast<const typename Group::RawAffine* const*>(bases.data());
}

// Balances one addition a point against the cost of each bucket, which grows once the buckets
// leave the cache.
unsigned window_width(size_t count) {
  return std::clamp(static_cast<int>(std::bit_width(count)) - 4, 2, 16);
}

}  // namespace

template <class Group>
Point<Group> sum_points(BaseList<Group> bases) {
  constexpr size_t kLength = 1 << 15;
  std::vector<Point<Group>> sums(bases.size() / kLength + 1);
  parallel_ranges(bases.size(), kLength, [&](size_t begin, size_t end) {
    Group::sum(&sums[begin / kLength].raw, raw(bases) + begin, end - begin);
  });
  return std::reduce(sums.begin(), sums.end());
}

template <class Group>
Point<Group> multi_scalar_multiply(BaseList<Group> bases, std::span<const Fr> scalars) {
  // blst's bucket method needs at least two points.
  if (bases.size() < 2) return bases.empty() ? Point<Group>() : scalars[0] * Point(*bases[0]);

  LargeArray<Bytes32> integers(scalars.size());
  parallel_ranges(scalars.size(), 1 << 14, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) integers[i] = scalars[i].to_bytes();
  });

  // The windows are signed, so together they span one bit more than a scalar.
  const unsigned width = window_width(bases.size());
  std::vector<Point<Group>> windows(Fr::kBits / width + 1);
  parallel_for(windows.size(), [&](size_t window) {
    constexpr size_t kLimbsPerBucket = 4 * sizeof(typename Group::Field) / sizeof(limb_t);
    std::vector<limb_t> buckets(kLimbsPerBucket << (width - 1));
    const std::array<const uint8_t*, 2> contiguous{integers[0].data(), nullptr};
    Group::msm_window(&windows[window].raw, raw(bases), bases.size(), contiguous.data(), Fr::kBits,
                      buckets.data(), window * width, width);
  });

  return std::accumulate(windows.rbegin(), windows.rend(), Point<Group>(),
                         [&](const Point<Group>& higher, const Point<Group>& window) {
                           return higher.times_power_of_two(width) + window;
                         });
}

template Point<G1> sum_points(BaseList<G1>);
template Point<G2> sum_points(BaseList<G2>);
template Point<G1> multi_scalar_multiply(BaseList<G1>, std::span<const Fr>);
template Point<G2> multi_scalar_multiply(BaseList<G2>, std::span<const Fr>);

}  // namespace grotto

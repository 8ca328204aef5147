#include "algebra/msm.h"

#include <algorithm>
#include <numeric>

#include "algebra/affine_batch.h"
#include "base/os/pages.h"
#include "base/parallel.h"
#include "base/prefetch.h"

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

// Booth's recoding, which needs no carry from the window below: the window's bits as a signed
// number, plus the bit under them.
int signed_digit(const Fr::Limbs& integer, size_t window, unsigned width) {
  const size_t first = window * width;
  const auto bits = static_cast<int>(bits_of(integer, first, width));
  const auto below = first == 0 ? 0 : static_cast<int>(bits_of(integer, first - 1, 1));
  return bits + below - (bits >> (width - 1) << width);
}

// Bucket d sums the bases whose digit is ±d. Most additions join an affine batch. The few that
// cannot, as their bucket is in the batch already or has the base's x, go to its Jacobian overflow.
// So skewed scalars cost no more than in the plain method.
template <class Group>
class Buckets {
 public:
  explicit Buckets(unsigned width)
      : sums_((size_t{1} << (width - 1)) + 1),
        overflows_(sums_.size()),
        last_batch_(sums_.size()),
        batch_(std::min(kBatchLength, sums_.size())) {}

  // Long enough to pay for its inversion, and short enough that few terms meet in a bucket.
  static constexpr size_t kBatchLength = 512;

  void add_batch(BaseList<Group> bases, std::span<const int> digits) {
    constexpr size_t kLookAhead = 8;
    ++batch_number_;
    for (size_t i = 0; i < bases.size(); ++i) {
      if (i + kLookAhead < bases.size()) {
        prefetch(*bases[i + kLookAhead]);
        prefetch(sums_[std::abs(digits[i + kLookAhead])]);
        prefetch(last_batch_[std::abs(digits[i + kLookAhead])]);
      }
      if (digits[i] != 0 && !bases[i]->is_infinity())
        add(*bases[i], std::abs(digits[i]), digits[i] < 0);
    }
    batch_.flush();
  }

  // Σ d · bucket d, as a sum of running sums.
  Point<Group> weighted_sum() const {
    Point<Group> running;
    Point<Group> total;
    for (size_t d = sums_.size() - 1; d > 0; --d) {
      if (last_batch_[d] != 0) running += sums_[d];
      if (!overflows_[d].is_infinity()) running += overflows_[d];
      if (!running.is_infinity()) total += running;
    }
    return total;
  }

 private:
  void add(const Affine<Group>& base, size_t bucket, bool subtracts) {
    const uint32_t last_batch = last_batch_[bucket];
    if (last_batch == 0) {
      sums_[bucket] = subtracts ? -base : base;
    } else if (last_batch == batch_number_ || sums_[bucket].x == base.x) {
      overflows_[bucket] += subtracts ? -base : base;
    } else {
      batch_.add(sums_[bucket], base, subtracts);
    }
    last_batch_[bucket] = batch_number_;
  }

  std::vector<Affine<Group>> sums_;
  std::vector<Point<Group>> overflows_;
  std::vector<uint32_t> last_batch_;  // Zero for an empty bucket.
  uint32_t batch_number_ = 0;
  AffineBatch<Group> batch_;
};

// Σ (digit `window` of integers[i]) · bases[i]
template <class Group>
Point<Group> window_sum(BaseList<Group> bases, const Fr::Limbs* integers, size_t window,
                        unsigned width) {
  Buckets<Group> buckets(width);
  std::vector<int> digits;
  for (size_t first = 0; first < bases.size(); first += digits.size()) {
    digits.resize(std::min(Buckets<Group>::kBatchLength, bases.size() - first));
    for (size_t i = 0; i < digits.size(); ++i)
      digits[i] = signed_digit(integers[first + i], window, width);
    buckets.add_batch(bases.subspan(first, digits.size()), digits);
  }
  return buckets.weighted_sum();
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
  LargeArray<Fr::Limbs> integers(scalars.size());
  parallel_ranges(scalars.size(), 1 << 14, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) integers[i] = scalars[i].limbs();
  });

  // The windows are signed, so together they span one bit more than a scalar. Threads beyond one
  // for each window share out its terms.
  const unsigned width = window_width(bases.size());
  std::vector<Point<Group>> windows(Fr::kBits / width + 1);
  const size_t share = bases.size() / std::max<size_t>(1, thread_count() / windows.size()) + 1;
  parallel_for(windows.size(), [&](size_t window) {
    std::vector<Point<Group>> sums(bases.size() / share + 1);
    parallel_ranges(bases.size(), share, [&](size_t begin, size_t end) {
      sums[begin / share] =
          window_sum(bases.subspan(begin, end - begin), &integers[begin], window, width);
    });
    windows[window] = std::reduce(sums.begin(), sums.end());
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

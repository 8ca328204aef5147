#include "backend/cuda/msm/msm.h"

#include <algorithm>

#include "backend/cuda/launch.cuh"
#include "backend/cuda/msm/buckets.cuh"

namespace grotto::cuda {
namespace {

// G1's addition fits 168 registers; G2's takes all 255.
template <class F>
using PointShape = LaunchShape<128, std::is_same_v<F, BaseField> ? 3 : 2>;

template <class F>
class BucketFiller {
 public:
  BucketFiller(Arena& arena, const MsmPlan& plan) : slice_length_(plan.slice_length()) {
    for (const size_t count : {plan.spills(), plan.second_spills()}) {
      spills_.push_back({arena.take<uint32_t>(count).data, arena.take<XyzzPoint<F>>(count).data});
    }
  }

  void add(const Stream& stream, const Entries& entries, const AffinePoint<F>* bases,
           XyzzPoint<F>* buckets) const {
    uint32_t count = round(stream, entries.buckets, SignedBases<F>{bases, entries.bases},
                           entries.count, slice_length_, buckets, spills_[0]);
    // The first slice never spills.
    for (size_t from = 0; count > 1; from ^= 1) {
      count = round(stream, spills_[from].buckets, SpilledSums<F>{spills_[from].sums}, count,
                    MsmPlan::kSpillSliceLength, buckets, spills_[from ^ 1]);
    }
  }

 private:
  struct Spills {
    uint32_t* buckets;
    XyzzPoint<F>* sums;
  };

  template <class Addends>
  static uint32_t round(const Stream& stream, const uint32_t* entry_buckets, const Addends& addends,
                        uint32_t count, uint32_t slice_length, XyzzPoint<F>* buckets,
                        const Spills& spills) {
    const uint32_t slices = (count + slice_length - 1) / slice_length;
    launch<PointShape<F>>(stream, slices,
                          AddSlice<F, Addends>{entry_buckets, addends, count, slice_length, buckets,
                                               spills.buckets, spills.sums});
    return slices;
  }

  uint32_t slice_length_;
  std::vector<Spills> spills_;
};

// The two folds that have enough threads to fill the card, from buckets to pairs of sums.
template <class F>
void fold_buckets(const Stream& stream, DeviceSpan<XyzzPoint<F>> buckets, XyzzPoint<F>* pairs) {
  constexpr unsigned kLog = MsmPlan::kLogFold;
  launch<PointShape<F>>(stream, buckets.size >> kLog,
                        FoldStretches<F>{buckets.data, 1, 0, kLog, buckets.data, 1U << kLog});
  launch<PointShape<F>>(stream, buckets.size >> 2 * kLog,
                        FoldStretches<F>{buckets.data, 1U << kLog, kLog, kLog, pairs, 2});
}

// The remaining folds, for all the rows at once, down to one pair each.
template <class F>
void fold_rows(const Stream& stream, const Windows& windows, XyzzPoint<F>* pairs,
               XyzzPoint<F>* sums) {
  uint32_t stride = 2;
  for (unsigned log_length = 2 * MsmPlan::kLogFold;;) {
    const unsigned log_left = windows.log_row_size() - log_length;
    const unsigned log_count = std::min(log_left, 3U);
    const bool is_last = log_count == log_left;
    launch<PointShape<F>>(
        stream, windows.row_count() << (log_left - log_count),
        FoldStretches<F>{pairs, stride, log_length, log_count, is_last ? sums : pairs,
                         is_last ? 2 : stride << log_count});
    if (is_last) return;
    log_length += log_count;
    stride <<= log_count;
  }
}

}  // namespace

template <class Group>
void Msm<Group>::run(const Stream& stream, const MsmTerms& terms, DeviceSpan<Affine<Group>> bases,
                     DeviceSpan<uint8_t> scratch, DeviceSpan<Xyzz<Group>> sums) const {
  using F = FieldOf<Group>;
  Arena arena(scratch);
  const EntryLister lister(arena, plan_);
  const BucketFiller<F> filler(arena, plan_);
  const auto all_buckets = arena.take<XyzzPoint<F>>(plan_.buckets());
  XyzzPoint<F>* pairs = arena.take<XyzzPoint<F>>(plan_.folded_points()).data;

  const Windows& windows = plan_.windows;
  for (unsigned first = 0; first < windows.count; first += plan_.windows_per_pass) {
    const unsigned end = std::min<unsigned>(windows.count, first + plan_.windows_per_pass);
    const size_t first_bucket = size_t{windows.first_row(first)} << windows.log_row_size();
    const auto buckets = all_buckets.subspan(
        0, (size_t{windows.first_row(end)} << windows.log_row_size()) - first_bucket);

    stream.fill(buckets.bytes(), 0);
    for (size_t point = 0; point < terms.scalars.size; point += plan_.points_per_pass) {
      const size_t count = std::min(plan_.points_per_pass, terms.scalars.size - point);
      const MsmTerms chunk{terms.scalars.subspan(point, count),
                           terms.positions.subspan(point, count)};
      filler.add(stream, lister.list_digits(stream, chunk, windows, first, end),
                 bases.template as<AffinePoint<F>>(), buckets.data);
    }
    fold_buckets(stream, buckets, pairs + 2 * (first_bucket >> 2 * MsmPlan::kLogFold));
  }
  fold_rows(stream, windows, pairs, sums.template as<XyzzPoint<F>>());
}

template <class Group>
Point<Group> Msm<Group>::combine(std::span<const Xyzz<Group>> sums) const {
  const Windows& windows = plan_.windows;
  Point<Group> total;
  for (unsigned window = windows.count; window-- > 0;) {
    total = total.times_power_of_two(windows.width(window));
    // Bucket k stands for the digit k + 1, and a wide window's second row goes on from its first.
    for (size_t row = windows.first_row(window); row < windows.first_row(window + 1); ++row) {
      const Point<Group> plain = sums[2 * row].to_point();
      total += plain + sums[2 * row + 1].to_point();
      if (row > windows.first_row(window))
        total += plain.times_power_of_two(windows.log_row_size());
    }
  }
  return total;
}

template <class Group>
void MaskedSum<Group>::run(const Stream& stream, DeviceSpan<uint64_t> bits,
                           const DeviceIndexSet& with_bases, DeviceSpan<Affine<Group>> bases,
                           DeviceSpan<uint8_t> scratch, DeviceSpan<Xyzz<Group>> sum) const {
  using F = FieldOf<Group>;
  Arena arena(scratch);
  const EntryLister lister(arena, plan_);
  const BucketFiller<F> filler(arena, plan_);

  stream.fill(sum.bytes(), 0);
  const size_t words_per_pass = plan_.points_per_pass / 64;
  for (size_t word = 0; word < bits.size; word += words_per_pass) {
    filler.add(stream,
               lister.list_set_bits(stream, bits, with_bases, word,
                                    std::min(words_per_pass, bits.size - word)),
               bases.template as<AffinePoint<F>>(), sum.template as<XyzzPoint<F>>());
  }
}

template class Msm<G1>;
template class Msm<G2>;
template class MaskedSum<G1>;
template class MaskedSum<G2>;

}  // namespace grotto::cuda

#include "backend/cuda/msm/msm.h"

#include <algorithm>

#include "backend/cuda/msm/bucket_filler.cuh"

namespace grotto::cuda {
namespace {

template <class F>
struct LaneScratch {
  EntryLister lister;
  BucketFiller<F> filler;

  LaneScratch(Arena& arena, const MsmPlan& plan) : lister(arena, plan), filler(arena, plan) {}
};

}  // namespace

// A window always has the same lane, so no two kernels add to one bucket at once.
template <class Group>
void Msm<Group>::add(const Lanes& lanes, const MsmChunk<Group>& chunk, Buckets<Group> buckets,
                     DeviceSpan<uint8_t> scratch) const {
  using F = FieldOf<Group>;
  const auto* bases = chunk.bases.template as<AffinePoint<F>>();
  auto* first_bucket = buckets.template as<XyzzPoint<F>>();
  Arena arena(scratch);
  const std::array<LaneScratch<F>, MsmPlan::kLanes> of_lane{{{arena, plan_}, {arena, plan_}}};

  lanes.fork();
  size_t lane = 0;
  for (const IndexRange windows : ranges_of(plan_.windows.count, plan_.windows_per_pass())) {
    const auto& [lister, filler] = of_lane[lane];
    for (const IndexRange terms : ranges_of(chunk.terms.scalars.size, plan_.terms_per_pass())) {
      filler.add(lanes[lane],
                 lister.list_digits(lanes[lane], chunk.terms, terms, plan_.windows, windows), bases,
                 first_bucket + plan_.windows.first_bucket(windows.first));
    }
    lane = (lane + 1) % MsmPlan::kLanes;
  }
  if (chunk.bit_terms.bits.size > 0) {
    const auto& [lister, filler] = of_lane[lane];
    for (const IndexRange range : ranges_of(chunk.bases.size, plan_.entries)) {
      filler.add(lanes[lane], lister.list_set_bits(lanes[lane], chunk.bit_terms, range), bases,
                 first_bucket + buckets.size - 1);
    }
  }
  lanes.join();
}

// Long stretches take fewer additions in all, and short ones less time when threads are few.
template <class Group>
void Msm<Group>::fold(const Stream& stream, Buckets<Group> buckets,
                      FoldedBuckets<Group>& result) const {
  using F = FieldOf<Group>;
  const Windows& windows = plan_.windows;
  for (unsigned log_length = 0; log_length < windows.log_row_size();) {
    const size_t stretches = (buckets.size - 1) >> log_length;
    const unsigned log_count =
        std::min(windows.log_row_size() - log_length,
                 stretches > size_t{4} * plan_.tuning.resident_threads ? 4U : 2U);
    launch<PointShape<F>>(
        stream, stretches >> log_count,
        FoldStretches<F>{buckets.template as<XyzzPoint<F>>(), log_length, log_count});
    log_length += log_count;
  }
  for (size_t row = 0; row < windows.row_count(); ++row)
    stream.copy(buckets.subspan(row << windows.log_row_size(), 2).bytes(),
                bytes_of(std::span(result).subspan(2 * row, 2)));
  stream.copy(buckets.subspan(buckets.size - 1, 1).bytes(), bytes_of(std::span(result).last(1)));
}

template <class Group>
Point<Group> Msm<Group>::combine(const FoldedBuckets<Group>& sums) const {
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
  return total + sums.back().to_point();
}

template class Msm<G1>;
template class Msm<G2>;

}  // namespace grotto::cuda

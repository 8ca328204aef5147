#include "backend/cuda/msm/plan.h"

#include <algorithm>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"

namespace grotto::cuda {
namespace {

constexpr unsigned kFewestWindows = 11;  // Wider ones would take a fourth round of sorting.
constexpr size_t kMostEntries = size_t{1} << 28;

// The largest passes that fit, if any do.
std::optional<MsmPlan> fit(MsmPlan plan, size_t bucket_size, size_t scratch_size) {
  while (plan.entries() > kMostEntries || plan.scratch_size(bucket_size) > scratch_size) {
    if (plan.windows_per_pass > 1) {
      --plan.windows_per_pass;
    } else if (plan.points_per_pass > 1024) {
      plan.points_per_pass = (plan.points_per_pass + 1) / 2;
    } else {
      return std::nullopt;
    }
  }
  return plan;
}

// In mixed additions. Folding a bucket takes two full ones, and each chunk loads and stores the
// buckets it meets, which the arithmetic hides only while chunks are few.
double cost(const MsmPlan& plan, size_t point_count) {
  const size_t chunks = (point_count + plan.points_per_pass - 1) / plan.points_per_pass;
  const auto buckets =
      static_cast<double>(size_t{plan.windows.row_count()} << plan.windows.log_row_size());
  return static_cast<double>(plan.windows.count * point_count) +
         buckets * (3.3 + 0.2 * static_cast<double>(chunks));
}

MsmPlan or_throw(const std::optional<MsmPlan>& plan, size_t scratch_size) {
  if (!plan)
    throw Error(Cause::system, "{} of scratch memory is too little for an MSM",
                format_size(scratch_size));
  return *plan;
}

}  // namespace

MsmPlan MsmPlan::choose(size_t point_count, size_t bucket_size, size_t scratch_size) {
  std::optional<MsmPlan> best;
  for (unsigned count = kFewestWindows; count <= kMostWindows; ++count) {
    const auto plan =
        fit({{count}, count, std::max<size_t>(point_count, 1)}, bucket_size, scratch_size);
    if (plan && (!best || cost(*plan, point_count) < cost(*best, point_count))) best = plan;
  }
  return or_throw(best, scratch_size);
}

MsmPlan MsmPlan::choose_for_sum(size_t point_count, size_t bucket_size, size_t scratch_size) {
  return or_throw(
      fit({{kMostWindows}, 1, std::max<size_t>(point_count, 64)}, bucket_size, scratch_size),
      scratch_size);
}

size_t MsmPlan::slice_length() const { return std::clamp<size_t>(entries() >> 19, 16, 128); }

size_t MsmPlan::scratch_size(size_t bucket_size) const {
  constexpr size_t kForAlignment = 4 * kKiB;
  const size_t all_spills = spills() + second_spills();
  return (4 * entries() + all_spills) * sizeof(uint32_t) + sort_scratch_size() +
         (buckets() + all_spills + folded_points()) * bucket_size + kForAlignment;
}

}  // namespace grotto::cuda

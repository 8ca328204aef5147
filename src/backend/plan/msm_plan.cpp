#include "backend/plan/msm_plan.h"

#include <algorithm>

#include "base/bytes.h"

namespace grotto::cuda {
namespace {

constexpr unsigned kFewestWindows = 11;  // Wider ones would take a fourth round of sorting.
constexpr size_t kFewestEntries = 256;
constexpr size_t kMostEntries = size_t{1} << 27;
constexpr size_t kShortestAffineSlice = 8;
constexpr size_t kShortestSlice = 16;
constexpr size_t kLongestSlice = 128;

// Prices on an H200, in mixed XYZZ additions.
constexpr double kAffineAddition = 0.7;
constexpr double kInversion = 4;
constexpr double kBucketVisit = 0.2;
constexpr double kBucketFold = 3;
constexpr double kSortedEntryInG1 = 0.06;
constexpr double kPassLatency = 4;  // For each thread that the card holds.

bool is_in_g1(const MsmPlan& plan) { return plan.shape.coordinate_size == 48; }

// G2's additions take half as many registers again.
size_t resident_threads(const MsmPlan& plan) {
  return size_t{plan.tuning.resident_threads} * (is_in_g1(plan) ? 3 : 2) / 3;
}

size_t full_affine_batch(const MsmPlan& plan) {
  return resident_threads(plan) * plan.tuning.affine_batch;
}

size_t buckets_per_pass(const MsmPlan& plan) {
  return plan.windows.first_bucket(plan.windows_per_pass());
}

double xyzz_cost(size_t entry_count, size_t bucket_count) {
  return static_cast<double>(entry_count) +
         kBucketVisit * static_cast<double>(std::min(entry_count, bucket_count));
}

// Each slice leaves a sum for each bucket it meets, and those are added in XYZZ coordinates.
double affine_cost(const AffineSlices& slices, size_t bucket_count) {
  return (slices.length - 1) * (kAffineAddition * slices.count + kInversion * slices.threads) +
         xyzz_cost(slices.count + bucket_count, bucket_count);
}

}  // namespace

std::optional<MsmPlan> MsmPlan::choose(const Tuning& tuning, const MsmShape& shape, size_t memory,
                                       size_t batch_size) {
  std::optional<MsmPlan> best;
  for (unsigned count = kFewestWindows; count <= kMostWindows; ++count) {
    const size_t wanted = std::max(divide_up(count, kLanes) * shape.chunk_terms, shape.chunk_bits);
    MsmPlan plan{tuning, shape, {count}, std::clamp(wanted, kFewestEntries, kMostEntries)};
    const auto fits = [&] {
      return plan.scratch_size() + batch_size * plan.buckets_size() <= memory;
    };
    while (!fits() && plan.entries > 2 * kFewestEntries) plan.entries -= plan.entries / 16;
    if (fits() && (!best || plan.cost() < best->cost())) best = plan;
  }
  return best;
}

size_t MsmPlan::terms_per_pass() const {
  return evened(std::max<size_t>(shape.chunk_terms, 1), entries);
}

// As even as can be, and so that every lane has as many passes.
unsigned MsmPlan::windows_per_pass() const {
  const size_t rounds = divide_up(windows.count, kLanes * (entries / terms_per_pass()));
  return divide_up(windows.count, kLanes * rounds);
}

std::optional<AffineSlices> MsmPlan::affine_slices(size_t entry_count, size_t bucket_count) const {
  if (tuning.affine_batch == 0) return std::nullopt;
  const size_t length = std::clamp<size_t>(divide_up(entry_count, full_affine_batch(*this)),
                                           kShortestAffineSlice, kLongestAffineSlice);
  const AffineSlices slices{static_cast<uint32_t>(length),
                            static_cast<uint32_t>(divide_up(entry_count, length)),
                            static_cast<uint32_t>(resident_threads(*this))};
  const bool pays = slices.count >= slices.threads &&
                    affine_cost(slices, bucket_count) < xyzz_cost(entry_count, bucket_count);
  return pays ? std::optional(slices) : std::nullopt;
}

// Enough to make spills rare, and few enough to fill the card several times.
size_t MsmPlan::slice_length(size_t entry_count) const {
  return std::clamp(divide_up(entry_count, 4 * resident_threads(*this)), kShortestSlice,
                    kLongestSlice);
}

size_t MsmPlan::most_affine_slices() const {
  if (tuning.affine_batch == 0) return 0;
  return std::clamp(full_affine_batch(*this), divide_up(entries, kLongestAffineSlice),
                    divide_up(entries, kShortestAffineSlice));
}

size_t MsmPlan::most_affine_threads() const {
  return std::min(most_affine_slices(), resident_threads(*this));
}

// Affine additions never pay with a bucket for every other entry.
size_t MsmPlan::most_affine_sums() const {
  if (tuning.affine_batch == 0) return 0;
  return most_affine_slices() + std::min(buckets_per_pass(*this), entries / 2);
}

size_t MsmPlan::most_spills() const {
  return std::clamp(4 * resident_threads(*this), divide_up(entries, kLongestSlice),
                    divide_up(entries, kShortestSlice));
}

size_t MsmPlan::scratch_size() const {
  constexpr size_t kForAlignment = 4 * kKiB;
  const size_t spills = most_spills() + divide_up(most_spills(), kSpillSliceLength);
  const size_t words = 4 * list_capacity() + most_affine_sums() + spills;
  const size_t coordinates =
      2 * most_affine_sums() + 2 * most_affine_slices() + most_affine_threads() + 4 * spills;
  return kLanes * (words * sizeof(uint32_t) + coordinates * shape.coordinate_size +
                   sort_scratch_size() + kForAlignment);
}

double MsmPlan::cost() const {
  const size_t count = terms_per_pass() * windows_per_pass();
  const size_t buckets = size_t{windows_per_pass()} * bucket_count() / windows.count;
  const auto slices = affine_slices(count, buckets);
  const double pass = (slices ? affine_cost(*slices, buckets) : xyzz_cost(count, buckets)) +
                      kSortedEntryInG1 / (is_in_g1(*this) ? 1 : 3) * static_cast<double>(count) +
                      kPassLatency * static_cast<double>(resident_threads(*this));
  return pass * static_cast<double>(windows.count * shape.terms) / static_cast<double>(count) +
         kBucketFold * static_cast<double>(bucket_count());
}

}  // namespace grotto::cuda

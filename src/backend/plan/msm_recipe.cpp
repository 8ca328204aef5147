#include "backend/plan/msm_recipe.h"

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

bool is_in_g1(const MsmRecipe& recipe) { return recipe.shape.coordinate_size == 48; }

// G2's additions take half as many registers again.
size_t resident_threads(const MsmRecipe& recipe) {
  return size_t{recipe.tuning.resident_threads} * (is_in_g1(recipe) ? 3 : 2) / 3;
}

size_t full_affine_batch(const MsmRecipe& recipe) {
  return resident_threads(recipe) * recipe.tuning.affine_batch;
}

// As even as can be, and so that each stream has as many passes.
PassSize largest_pass(const MsmRecipe& recipe, size_t chunk_terms) {
  const size_t terms = evened(std::max<size_t>(chunk_terms, 1), recipe.entries);
  const size_t count = recipe.windows.count;
  const size_t rounds = divide_up(count, MsmRecipe::kStreams * (recipe.entries / terms));
  return {terms, static_cast<unsigned>(divide_up(count, MsmRecipe::kStreams * rounds))};
}

size_t most_buckets_in_pass(const MsmRecipe& recipe) {
  return std::max<size_t>(
      recipe.windows.first_bucket(largest_pass(recipe, recipe.shape.chunk_terms).windows),
      recipe.pattern_bucket_count(std::min(recipe.shape.members, BitSharers::kMost)));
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

std::vector<BitSharers> BitSharers::of_batch(size_t members) {
  std::vector<BitSharers> groups;
  for (const IndexRange range : ranges_of(members, kMost)) groups.push_back({range});
  return groups;
}

std::optional<MsmRecipe> MsmRecipe::choose(const Tuning& tuning, const MsmShape& shape,
                                           size_t memory) {
  std::optional<MsmRecipe> best;
  for (unsigned count = kFewestWindows; count <= kMostWindows; ++count) {
    const size_t wanted =
        std::max(divide_up(count, kStreams) * shape.chunk_terms, shape.chunk_bits);
    MsmRecipe recipe{tuning, shape, {count}, std::clamp(wanted, kFewestEntries, kMostEntries)};
    const auto fits = [&] { return recipe.memory_size() <= memory; };
    while (!fits() && recipe.entries > 2 * kFewestEntries) recipe.entries -= recipe.entries / 16;
    if (fits() && (!best || recipe.cost() < best->cost())) best = recipe;
  }
  return best;
}

// Memory is laid out for the buckets of the usual pass, so no pass has more windows than that one.
PassSize MsmRecipe::pass_size(size_t chunk_terms) const {
  const PassSize size = largest_pass(*this, chunk_terms);
  return {size.terms, std::min(size.windows, largest_pass(*this, shape.chunk_terms).windows)};
}

std::optional<AffineSlices> MsmRecipe::affine_slices(size_t entry_count,
                                                     size_t bucket_count) const {
  if (tuning.affine_batch == 0) return std::nullopt;
  const size_t length = std::clamp<size_t>(divide_up(entry_count, full_affine_batch(*this)),
                                           kShortestAffineSlice, kLongestAffineSlice);
  const AffineSlices slices{static_cast<uint32_t>(length),
                            static_cast<uint32_t>(divide_up(entry_count, length)),
                            static_cast<uint32_t>(resident_threads(*this))};
  if (tuning.treats_every_list_as_long) {
    const auto threads = static_cast<uint32_t>(divide_up(slices.count, 4));
    return AffineSlices{slices.length, slices.count, std::min(slices.threads, threads)};
  }
  const bool pays = slices.count >= slices.threads &&
                    affine_cost(slices, bucket_count) < xyzz_cost(entry_count, bucket_count);
  return pays ? std::optional(slices) : std::nullopt;
}

// Enough to make spills rare, and few enough to fill the card several times.
size_t MsmRecipe::slice_length(size_t entry_count) const {
  return std::clamp(divide_up(entry_count, 4 * resident_threads(*this)), kShortestSlice,
                    kLongestSlice);
}

size_t MsmRecipe::most_affine_slices() const {
  if (tuning.affine_batch == 0) return 0;
  return std::clamp(full_affine_batch(*this), divide_up(entries, kLongestAffineSlice),
                    divide_up(entries, kShortestAffineSlice));
}

size_t MsmRecipe::most_affine_threads() const {
  return std::min(most_affine_slices(), resident_threads(*this));
}

size_t MsmRecipe::most_affine_sums() const {
  if (tuning.affine_batch == 0) return 0;
  // Affine additions never pay with a bucket for every other entry.
  const size_t most_buckets = tuning.treats_every_list_as_long ? SIZE_MAX : entries / 2;
  return most_affine_slices() + std::min(most_buckets_in_pass(*this), most_buckets);
}

size_t MsmRecipe::most_spills() const {
  return std::clamp(4 * resident_threads(*this), divide_up(entries, kLongestSlice),
                    divide_up(entries, kShortestSlice));
}

size_t MsmRecipe::pattern_bucket_count(size_t members) const {
  if (shape.chunk_bits == 0) return 0;
  const BitSharers last = BitSharers::of_batch(members).back();
  return last.first_bucket() + last.bucket_count();
}

MsmMemory MsmRecipe::take_memory(Arena& arena) const {
  const auto words = [&](size_t count) { return arena.take<uint32_t>(count); };
  const auto coordinates = [&](size_t count) {
    return arena.take<uint8_t>(count * shape.coordinate_size);
  };
  const auto spills = [&](size_t count) {
    return PassScratch::Spills{words(count), coordinates(4 * count)};
  };

  // The second stream has work only if there are windows, or a second group of sharers.
  const bool uses_one_stream = window_count() == 0 && shape.members <= BitSharers::kMost;
  MsmMemory memory;
  for (PassScratch& scratch : std::span(memory.scratch).first(uses_one_stream ? 1 : kStreams)) {
    scratch = {
        .entry_buckets = {words(list_capacity()), words(list_capacity())},
        .entry_bases = {words(list_capacity()), words(list_capacity())},
        .for_sorting = arena.take<uint8_t>(entries + (1 << 18)),
        .affine_sum_buckets = words(most_affine_sums()),
        .affine_sums = coordinates(2 * most_affine_sums()),
        .prepared_additions = coordinates(2 * most_affine_slices()),
        .denominator_products = coordinates(most_affine_threads()),
        .spills = {spills(most_spills()), spills(divide_up(most_spills(), kSpillSliceLength))}};
  }
  memory.positions = words(shape.positions);
  memory.buckets = coordinates(4 * bucket_count() * shape.members);
  memory.pattern_buckets = coordinates(4 * pattern_bucket_count(shape.members));
  return memory;
}

size_t MsmRecipe::memory_size() const {
  return Arena::measure([&](Arena& arena) { take_memory(arena); });
}

double MsmRecipe::cost() const {
  const PassSize size = pass_size(shape.chunk_terms);
  const size_t count = size.terms * size.windows;
  const size_t buckets = size_t{size.windows} * bucket_count() / windows.count;
  const auto slices = affine_slices(count, buckets);
  const double pass = (slices ? affine_cost(*slices, buckets) : xyzz_cost(count, buckets)) +
                      kSortedEntryInG1 / (is_in_g1(*this) ? 1 : 3) * static_cast<double>(count) +
                      kPassLatency * static_cast<double>(resident_threads(*this));
  return pass * static_cast<double>(windows.count * shape.terms) / static_cast<double>(count) +
         kBucketFold * static_cast<double>(bucket_count());
}

}  // namespace grotto::cuda

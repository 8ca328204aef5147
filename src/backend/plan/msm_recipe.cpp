#include "backend/plan/msm_recipe.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/bytes.h"

namespace grotto::cuda {
namespace {

constexpr unsigned kFewestWindows = 11;  // Wider ones would take a fourth round of sorting.
constexpr size_t kFewestEntries = 256;
constexpr size_t kShortestAffineSlice = 7;
constexpr size_t kShortestSlice = 16;
constexpr size_t kLongestSlice = 128;

// A list leaves up to half as many affine sums as it has entries, and they are added like bases.
constexpr size_t kMostEntries = 2 * MsmRecipe::kMostBases;

// A step's kernel holds the card until each thread has gone through its slices. With more of them,
// a WinningPoSt would wait too long for each of its own kernels.
constexpr size_t kMostSlicesOfThread = 128;

// With fewer, affine additions gain little, since each step ends by waiting for its inversions. A
// WinningPoSt's lists in G1 are that short, and on a busy card it would wait for each step too.
constexpr size_t kFewestSlicesOfThread = 20;

// Prices on an H100, in mixed XYZZ additions.
constexpr double kAffineAddition = 0.68;
constexpr double kInversion = 2;  // One thread's part of a shared one, and its wait.
constexpr double kBucketVisit = 0.2;
constexpr double kBucketFold = 3.2;
constexpr double kSortedEntryInG1 = 0.08;
constexpr double kPassLatency = 4;  // For each thread that the card holds.

bool is_in_g1(const MsmRecipe& recipe) { return recipe.shape.coordinate_size == 48; }

// A point of G2 takes two threads, which count as one here.
size_t resident_threads(const MsmRecipe& recipe) {
  return recipe.tuning.resident_threads / (is_in_g1(recipe) ? 1 : 2);
}

// Mixed additions leave two blocks in three to the other stream.
size_t affine_threads(const MsmRecipe& recipe) {
  return resident_threads(recipe) / (recipe.tuning.additions == Additions::mixed ? 3 : 1);
}

// A longer slice leaves fewer sums, but takes an inversion for each entry. The two costs are least
// together with about this many slices.
size_t best_slice_count(const MsmRecipe& recipe, size_t entry_count) {
  const size_t threads = affine_threads(recipe);
  const auto balanced = static_cast<size_t>(
      std::sqrt(1.25 * kInversion * static_cast<double>(threads * entry_count)));
  return std::clamp(std::min(balanced, threads * kMostSlicesOfThread),
                    divide_up(entry_count, MsmRecipe::kLongestAffineSlice),
                    divide_up(entry_count, kShortestAffineSlice));
}

// As even as can be, and so that each stream has as many passes.
PassSize largest_pass(const MsmRecipe& recipe, size_t chunk_terms, size_t members) {
  const size_t terms = evened(std::max<size_t>(chunk_terms, 1), recipe.entries);
  const size_t count = recipe.windows.count * members;
  const size_t rounds = divide_up(count, MsmRecipe::kStreams * (recipe.entries / terms));
  return {terms, static_cast<unsigned>(divide_up(count, MsmRecipe::kStreams * rounds))};
}

PassSize usual_pass(const MsmRecipe& recipe) {
  return largest_pass(recipe, recipe.shape.chunk_terms, recipe.shape.members);
}

size_t window_buckets_in_pass(const MsmRecipe& recipe) {
  return recipe.window_count() == 0 ? 0 : recipe.windows.first_bucket(usual_pass(recipe).windows);
}

bool is_long_list(const MsmRecipe& recipe, size_t entry_count) {
  return recipe.tuning.treats_every_list_as_long ||
         recipe.affine_slices(entry_count).count >= kFewestSlicesOfThread * affine_threads(recipe);
}

// Halved digits make a list with two entries for each sum, and twice as many rows to report.
bool can_halve_digits(const MsmRecipe& recipe) {
  if (recipe.tuning.additions != Additions::affine || recipe.window_count() == 0) return false;
  const PassSize pass = usual_pass(recipe);
  return is_long_list(recipe, pass.terms * pass.windows) &&
         2 * recipe.windows.row_count() <= MsmRecipe::kMostRows &&
         2 * recipe.most_affine_sums() <= recipe.entries;
}

double sorting_cost(const MsmRecipe& recipe, size_t entry_count) {
  return kSortedEntryInG1 / (is_in_g1(recipe) ? 1 : 3) * static_cast<double>(entry_count) +
         kPassLatency * static_cast<double>(resident_threads(recipe));
}

double xyzz_cost(size_t entry_count, size_t bucket_count) {
  return static_cast<double>(entry_count) +
         kBucketVisit * static_cast<double>(std::min(entry_count, bucket_count));
}

double cost_of_steps(const AffineSlices& slices) {
  return (slices.length - 1) * (kAffineAddition * slices.count + kInversion * slices.threads);
}

// Each slice leaves a sum for each bucket it meets, and those are added in XYZZ coordinates.
double affine_cost(const AffineSlices& slices, size_t bucket_count) {
  return cost_of_steps(slices) + xyzz_cost(slices.count + bucket_count, bucket_count);
}

double list_cost(const MsmRecipe& recipe, size_t entry_count, size_t bucket_count) {
  return sorting_cost(recipe, entry_count) +
         (recipe.adds_affinely(entry_count, bucket_count)
              ? affine_cost(recipe.affine_slices(entry_count), bucket_count)
              : xyzz_cost(entry_count, bucket_count));
}

double pass_cost(const MsmRecipe& recipe, size_t entry_count, size_t bucket_count) {
  if (!recipe.halves_digits) return list_cost(recipe, entry_count, bucket_count);
  const AffineSlices slices = recipe.affine_slices(entry_count);
  return sorting_cost(recipe, entry_count) + cost_of_steps(slices) +
         list_cost(recipe, 2 * (slices.count + bucket_count),
                   recipe.buckets_kept_for(bucket_count));
}

}  // namespace

std::vector<BitSharers> BitSharers::of_batch(size_t members) {
  std::vector<BitSharers> groups;
  for (const IndexRange range : ranges_of(members, kMost)) groups.push_back({range});
  return groups;
}

std::optional<MsmRecipe> MsmRecipe::choose(const Tuning& tuning, const MsmShape& shape,
                                           size_t memory) {
  // The known-answer test halves its digits if it can, so as to run that kernel too.
  const auto rank = [&](const MsmRecipe& recipe) {
    return std::tuple{tuning.treats_every_list_as_long && !recipe.halves_digits, recipe.cost()};
  };
  std::optional<MsmRecipe> best;
  for (unsigned count = kFewestWindows; count <= kMostWindows; ++count) {
    const size_t wanted =
        std::max(divide_up(count * shape.members, kStreams) * shape.chunk_terms, shape.chunk_bits);
    for (const bool halves_digits : {false, true}) {
      MsmRecipe recipe{
          tuning, shape, {count}, std::clamp(wanted, kFewestEntries, kMostEntries), halves_digits};
      const auto fits = [&] { return recipe.memory_size() <= memory; };
      while (!fits() && recipe.entries > 2 * kFewestEntries) recipe.entries -= recipe.entries / 16;
      if (!fits() || (halves_digits && !can_halve_digits(recipe))) continue;
      if (!best || rank(recipe) < rank(*best)) best = recipe;
    }
  }
  return best;
}

// Memory is laid out for the buckets of the usual pass, so no pass has more windows than that one.
PassSize MsmRecipe::pass_size(size_t chunk_terms, size_t members) const {
  const PassSize size = largest_pass(*this, chunk_terms, members);
  return {size.terms, std::min(size.windows, usual_pass(*this).windows)};
}

MsmRecipe MsmRecipe::on_stream(size_t stream) const {
  MsmRecipe own = *this;
  own.runs_beside_affine_additions = tuning.additions == Additions::mixed && stream > 0;
  if (own.runs_beside_affine_additions) own.tuning.additions = Additions::xyzz;
  return own;
}

bool MsmRecipe::adds_affinely(size_t entry_count, size_t bucket_count) const {
  if (tuning.additions == Additions::xyzz) return false;
  if (tuning.treats_every_list_as_long) return true;
  return is_long_list(*this, entry_count) && affine_cost(affine_slices(entry_count), bucket_count) <
                                                 xyzz_cost(entry_count, bucket_count);
}

AffineSlices MsmRecipe::affine_slices(size_t entry_count) const {
  const size_t length =
      std::max(divide_up(entry_count, std::max<size_t>(best_slice_count(*this, entry_count), 1)),
               kShortestAffineSlice) |
      1;
  const size_t count = divide_up(entry_count, length);
  // Even in a short list, each thread has several slices to go back and forth through.
  const size_t threads = std::min(affine_threads(*this), divide_up(count, 4));
  return {static_cast<uint32_t>(length), static_cast<uint32_t>(count),
          static_cast<uint32_t>(threads)};
}

// Enough to make spills rare, and few enough to fill the card several times.
size_t MsmRecipe::slice_length(size_t entry_count) const {
  // With more blocks than its share of the card, this stream would shut the other one out.
  if (runs_beside_affine_additions)
    return std::max(divide_up(3 * entry_count, 2 * resident_threads(*this)), kShortestSlice);
  return std::clamp(divide_up(entry_count, 4 * resident_threads(*this)), kShortestSlice,
                    kLongestSlice);
}

size_t MsmRecipe::most_affine_slices(size_t entry_count) const {
  return tuning.additions == Additions::xyzz ? 0 : best_slice_count(*this, entry_count);
}

size_t MsmRecipe::most_affine_threads() const {
  return std::min(most_affine_slices(entries), affine_threads(*this));
}

size_t MsmRecipe::most_affine_sums() const {
  if (tuning.additions == Additions::xyzz) return 0;
  const size_t buckets = std::max(window_buckets_in_pass(*this),
                                  pattern_bucket_count(std::min(shape.members, BitSharers::kMost)));
  // Where there is a choice, affine additions never pay with a bucket for every other entry.
  const bool has_choice = !halves_digits && !tuning.treats_every_list_as_long;
  return most_affine_slices(entries) + (has_choice ? std::min(buckets, entries / 2) : buckets);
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
  for (size_t stream = 0; stream < (uses_one_stream ? 1 : kStreams); ++stream) {
    const MsmRecipe own = on_stream(stream);
    const size_t sums = own.most_affine_sums();
    const size_t sums_of_halves =
        halves_digits
            ? most_affine_slices(2 * sums) + buckets_kept_for(window_buckets_in_pass(*this))
            : 0;
    const size_t states = divide_up(own.most_affine_slices(entries), AffineSlices::kInterleaved) *
                          AffineSlices::kInterleaved;
    memory.scratch.at(stream) = {
        .entry_buckets = {words(list_capacity()), words(list_capacity())},
        .entry_bases = {words(list_capacity()), words(list_capacity())},
        .for_sorting = arena.take<uint8_t>(entries + (1 << 18)),
        .affine_sum_buckets = words(std::max(sums, sums_of_halves)),
        .affine_sums = coordinates(2 * sums),
        .affine_sums_of_halves = coordinates(2 * sums_of_halves),
        .slice_states = coordinates(2 * states),
        .denominator_products = coordinates(own.most_affine_threads()),
        .products_of_teams = coordinates(own.most_affine_threads()),
        .arrivals_in_teams = words(own.most_affine_threads()),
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
  const PassSize size = usual_pass(*this);
  const size_t count = size.terms * size.windows;
  const size_t buckets =
      size_t{size.windows} * windows.first_bucket(window_count()) / windows.count;
  const double pass =
      (pass_cost(on_stream(0), count, buckets) + pass_cost(on_stream(1), count, buckets)) / 2;
  return pass * static_cast<double>(windows.count * shape.terms) / static_cast<double>(count) +
         kBucketFold * static_cast<double>(bucket_count());
}

}  // namespace grotto::cuda

#include <numeric>
#include <random>

#include "backend/cuda/msm/msm.h"
#include "backend/cuda/quotient/rows.h"
#include "base/parallel.h"
#include "harness.h"

namespace grotto::cuda {
namespace {

// The bases are G, 2G, ... and then repeat, which saves making them all and gives each a known
// logarithm. Each copy has its own place in memory, so the gathers cost what they do in a real key.
constexpr size_t kDistinctBases = 1 << 16;

template <class Group>
void upload_bases(Transfer& transfer, DeviceSpan<Affine<Group>> bases) {
  std::vector<Point<Group>> multiples{Point<Group>::generator()};
  while (multiples.size() < kDistinctBases)
    multiples.push_back(multiples.back() + multiples.front());
  const auto distinct = to_affine<Group>(multiples);
  for (size_t first = 0; first < bases.size; first += kDistinctBases)
    transfer.upload(distinct, bases.subspan(first, kDistinctBases));
}

Fr logarithm_of_sum(size_t count, const auto& scalar_at) {
  std::vector<Fr> parts(count / kDistinctBases);
  parallel_ranges(count, kDistinctBases, [&](size_t begin, size_t end) {
    Fr part;
    for (size_t i = begin; i < end; ++i) part += scalar_at(i) * Fr(i - begin + 1);
    parts[begin / kDistinctBases] = part;
  });
  return std::reduce(parts.begin(), parts.end());
}

struct Conditions {
  std::optional<Additions> additions;  // By default, those expected of this card.
  uint64_t memory = 28 * kGiB;
};

// What a 24 GB consumer card has for a PoRep's quotient.
constexpr Conditions kConsumerCard{Additions::xyzz, 5 * kGiB};

// Times a batch of MSMs from empty buckets to the sums' arrival on the host. The last member's sum
// must have this logarithm.
template <class Group>
void time_msm(benchmark::State& state, const MsmChunk<Group>& chunk, const Fr& logarithm,
              const Conditions& conditions = {}) {
  const size_t terms = chunk.terms.empty() ? 0 : chunk.terms[0].count();
  const size_t members = std::max(chunk.terms.size(), chunk.bit_terms.bits.size());
  const MsmShape shape{sizeof(typename Group::Field),
                       terms,
                       terms,
                       64 * chunk.bit_terms.with_bases.words.size,
                       0,
                       members};
  Tuning tuning = tuning_of_device(0);
  tuning.additions = conditions.additions.value_or(tuning.additions);
  const MsmRecipe recipe = MsmRecipe::choose(tuning, shape, conditions.memory).value();
  const OnDevice memory([&](Arena& arena) { return recipe.take_memory(arena); });
  const Msm<Group> msm(recipe, memory.parts, members);
  const PinnedArray<FoldedBuckets<Group>> sums(members);
  const StreamPair streams(Urgency::normal);
  time_on_device(state, streams.main(), [&] {
    msm.clear(streams.main());
    msm.add(streams, chunk);
    msm.fold(streams.main(), [&](size_t member) -> auto& { return sums[member]; });
  });
  expect(state, msm.combine(recipe, sums[members - 1]) == logarithm * Point<Group>::generator());
}

template <class Group>
void msm_under(benchmark::State& state, const Conditions& conditions) {
  const size_t count = size_t{1} << state.range(0);
  const OnDevice chunk([&](Arena& arena) {
    return MsmChunk<Group>{arena.take<Affine<Group>>(count), {{arena.take<Fr>(count)}}};
  });
  const auto scalars = random_integers(count);
  Transfer transfer(32 * kMiB, Urgency::normal);
  transfer.upload(scalars, chunk.parts.terms[0].scalars);
  upload_bases(transfer, chunk.parts.bases);
  time_msm(state, chunk.parts, logarithm_of_sum(count, [&](size_t i) { return Fr(scalars[i]); }),
           conditions);
}

template <class Group>
void msm(benchmark::State& state) {
  msm_under<Group>(state, {});
}

template <class Group>
void msm_in_xyzz(benchmark::State& state) {
  msm_under<Group>(state, kConsumerCard);
}

// A random half of each member's bits are set.
template <class Group, size_t kMembers>
void masked_sums(benchmark::State& state) {
  const size_t count = size_t{1} << state.range(0);
  const OnDevice chunk([&](Arena& arena) {
    MsmChunk<Group> parts{
        arena.take<Affine<Group>>(count), {}, {{}, DeviceIndexSet::take(arena, count)}};
    while (parts.bit_terms.bits.size() < kMembers)
      parts.bit_terms.bits.push_back(arena.take<uint64_t>(count / 64));
    return parts;
  });
  Transfer transfer(32 * kMiB, Urgency::normal);
  std::vector<uint64_t> bits(count / 64);
  std::mt19937_64 random(count);
  for (const DeviceSpan<uint64_t>& of_member : chunk.parts.bit_terms.bits) {
    std::ranges::generate(bits, std::ref(random));
    transfer.upload(bits, of_member);
  }
  Bitmap all(count);
  all.set_range(0, count);
  upload(transfer, IndexSet(all), chunk.parts.bit_terms.with_bases);
  upload_bases(transfer, chunk.parts.bases);
  time_msm(state, chunk.parts,
           logarithm_of_sum(count, [&](size_t i) { return Fr(bits[i / 64] >> i % 64 & 1); }));
}

}  // namespace

void add_msm_benchmarks() {
  add_benchmark("msm_g1", msm<G1>)->DenseRange(20, 27);
  add_benchmark("msm_g2", msm<G2>)->Arg(20)->Arg(24)->Arg(27);
  add_benchmark("msm_in_xyzz_g1", msm_in_xyzz<G1>)->Arg(26);
  add_benchmark("msm_in_xyzz_g2", msm_in_xyzz<G2>)->Arg(24);
  add_benchmark("masked_sum_g1", masked_sums<G1, 1>)->Arg(27);
  add_benchmark("ten_masked_sums_g1", masked_sums<G1, 10>)->Arg(27);
  add_benchmark("masked_sum_g2", masked_sums<G2, 1>)->Arg(25);
}

}  // namespace grotto::cuda

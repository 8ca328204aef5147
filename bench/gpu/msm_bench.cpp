#include <numeric>
#include <random>

#include "backend/cuda/msm/msm.h"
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

// Times an MSM from empty buckets to the sums' arrival on the host.
template <class Group>
void time_msm(benchmark::State& state, const MsmChunk<Group>& chunk, const Fr& logarithm) {
  const size_t terms = chunk.terms.scalars.size;
  const MsmShape shape{sizeof(typename Group::Field), terms, terms, 64 * chunk.bit_terms.bits.size};
  const Msm<Group> msm(MsmPlan::choose(tuning_of_device(0), shape, 20 * kGiB).value());
  const OnDevice memory(
      [&](Arena& arena) { return std::pair{msm.take_buckets(arena), msm.take_scratch(arena)}; });
  const PinnedArray<FoldedBuckets<Group>> sums(1);
  const Lanes lanes(Urgency::normal);
  time_on_device(state, lanes.main(), [&] {
    const auto& [buckets, scratch] = memory.parts;
    lanes.main().fill(buckets.bytes(), 0);
    msm.add(lanes, chunk, buckets, scratch);
    msm.fold(lanes.main(), buckets, sums[0]);
  });
  expect(state, msm.combine(sums[0]) == logarithm * Point<Group>::generator());
}

template <class Group>
void msm(benchmark::State& state) {
  const size_t count = size_t{1} << state.range(0);
  const OnDevice chunk([&](Arena& arena) {
    return MsmChunk<Group>{arena.take<Affine<Group>>(count), {arena.take<Fr>(count)}};
  });
  const auto scalars = random_integers(count);
  Transfer transfer(32 * kMiB, Urgency::normal);
  transfer.upload(scalars, chunk.parts.terms.scalars);
  upload_bases(transfer, chunk.parts.bases);
  time_msm(state, chunk.parts, logarithm_of_sum(count, [&](size_t i) { return Fr(scalars[i]); }));
}

// A random half of the bits are set.
template <class Group>
void masked_sum(benchmark::State& state) {
  const size_t count = size_t{1} << state.range(0);
  const OnDevice chunk([&](Arena& arena) {
    return MsmChunk<Group>{arena.take<Affine<Group>>(count),
                           {},
                           {arena.take<uint64_t>(count / 64), DeviceIndexSet::take(arena, count)}};
  });
  Bitmap all(count);
  all.set_range(0, count);
  std::vector<uint64_t> bits(count / 64);
  std::ranges::generate(bits, std::mt19937_64(count));

  Transfer transfer(32 * kMiB, Urgency::normal);
  transfer.upload(bits, chunk.parts.bit_terms.bits);
  chunk.parts.bit_terms.with_bases.upload(transfer, IndexSet(all));
  upload_bases(transfer, chunk.parts.bases);
  time_msm(state, chunk.parts,
           logarithm_of_sum(count, [&](size_t i) { return Fr(bits[i / 64] >> i % 64 & 1); }));
}

}  // namespace

void add_msm_benchmarks() {
  add_benchmark("msm_g1", msm<G1>)->DenseRange(20, 27);
  add_benchmark("msm_g2", msm<G2>)->Arg(20)->Arg(24)->Arg(27);
  add_benchmark("masked_sum_g1", masked_sum<G1>)->Arg(27);
  add_benchmark("masked_sum_g2", masked_sum<G2>)->Arg(25);
}

}  // namespace grotto::cuda

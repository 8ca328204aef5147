// The GPU's kernels by themselves, timed on the device. Every timed result is checked.
#include <benchmark/benchmark.h>

#include <numeric>
#include <random>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/msm/msm.h"
#include "backend/cuda/ntt.h"
#include "base/pages.h"
#include "base/parallel.h"

namespace grotto::cuda {
namespace {

constexpr size_t kRange = 1 << 16;

LargeArray<Fr::Limbs> random_integers(size_t count) {
  LargeArray<Fr::Limbs> integers(count);
  parallel_ranges(count, kRange, [&](size_t begin, size_t end) {
    std::mt19937_64 random(begin);
    for (size_t i = begin; i < end; ++i) {
      integers[i] = (Fr({random(), random(), random(), random() >> 2}) * Fr(random())).limbs();
    }
  });
  return integers;
}

void time_on_device(benchmark::State& state, const Stream& stream,
                    const std::function<void()>& queue_work) {
  queue_work();  // Loads the kernels.
  const Event start;
  const Event end;
  while (state.KeepRunning()) {
    start.record(stream);
    queue_work();
    end.record(stream);
    end.wait();
    state.SetIterationTime(to_seconds(end.since(start)));
  }
}

// One evaluation on the coset and one interpolation from it, so half the time is one transform's.
void ntt_pair(benchmark::State& state) {
  const Domain domain = Domain::covering(size_t{1} << state.range(0));
  const auto lay_out = [&](Arena& arena) {
    return std::tuple{Ntt(arena, domain, Domain::coset_shift(), Ntt::Direction::evaluate),
                      Ntt(arena, domain, Domain::coset_shift(), Ntt::Direction::interpolate),
                      arena.take<Fr>(domain.size())};
  };
  const DeviceMemory memory(Arena::measure(lay_out));
  Arena arena(memory.span());
  const auto parts = lay_out(arena);
  const auto& [there, back, data] = parts;
  Transfer transfer(32 * kMiB, Urgency::normal);
  there.upload(transfer);
  back.upload(transfer);
  const auto input = random_integers(domain.size());
  transfer.upload(input, data);

  Fr factor = Fr::one();
  time_on_device(state, transfer.stream(), [&] {
    std::get<0>(parts).run(transfer.stream(), std::get<2>(parts));
    std::get<1>(parts).run(transfer.stream(), std::get<2>(parts));
    factor *= Fr(domain.size());
  });
  const std::vector<Fr> output = transfer.download(data.subspan(0, kRange));
  const auto expected = [&](const Fr::Limbs& limbs) { return std::bit_cast<Fr>(limbs) * factor; };
  if (!std::ranges::equal(output, std::span(input).first(kRange), {}, {}, expected))
    state.SkipWithError("wrong result");
}

// The bases are G, 2G, ... and repeat after kRange, which saves making them all. Each copy has its
// own place in memory, so the gathers cost what they do in a real key.
template <class Group>
void msm(benchmark::State& state) {
  const size_t count = size_t{1} << state.range(0);
  const Msm<Group> msm(count, Options().msm_scratch_limit);
  const auto lay_out = [&](Arena& arena) {
    return std::tuple{MsmTerms{arena.take<Fr>(count), arena.take<uint32_t>(count)},
                      arena.take<Affine<Group>>(count), arena.take<uint8_t>(msm.scratch_size()),
                      arena.take<Xyzz<Group>>(Msm<Group>::kMostSums)};
  };
  const DeviceMemory memory(Arena::measure(lay_out));
  Arena arena(memory.span());
  const auto parts = lay_out(arena);
  const auto& [terms, bases, scratch, sums] = parts;

  std::vector<Point<Group>> multiples{Point<Group>::generator()};
  while (multiples.size() < kRange) multiples.push_back(multiples.back() + multiples.front());
  const auto distinct = to_affine<Group>(multiples);
  const auto scalars = random_integers(count);
  LargeArray<uint32_t> positions(count);
  std::vector<Fr> logarithms(count / kRange);
  parallel_ranges(count, kRange, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      positions[i] = i;
      logarithms[begin / kRange] += Fr(scalars[i]) * Fr(i - begin + 1);
    }
  });

  Transfer transfer(32 * kMiB, Urgency::normal);
  transfer.upload(scalars, terms.scalars);
  transfer.upload(positions, terms.positions);
  for (size_t first = 0; first < count; first += kRange)
    transfer.upload(distinct, bases.subspan(first, kRange));

  time_on_device(state, transfer.stream(), [&] {
    std::apply([&](const auto&... arguments) { msm.run(transfer.stream(), arguments...); }, parts);
  });
  const Point<Group> answer =
      std::reduce(logarithms.begin(), logarithms.end()) * Point<Group>::generator();
  if (msm.combine(transfer.download(sums)) != answer) state.SkipWithError("wrong result");
}

}  // namespace
}  // namespace grotto::cuda

int main(int argc, char** argv) {
  using namespace grotto;
  for (const auto& [name, run] : {std::pair{"ntt_pair", &cuda::ntt_pair},
                                  {"msm_g1", &cuda::msm<G1>},
                                  {"msm_g2", &cuda::msm<G2>}}) {
    if (cuda::device_count() == 0) break;
    benchmark::RegisterBenchmark(name, run)
        ->DenseRange(20, 27)
        ->Iterations(3)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::RunSpecifiedBenchmarks() == 0) std::puts("No GPU benchmark was run.");
}

#include "harness.h"

#include <random>

#include "backend/cuda/cuda_backend.h"
#include "base/parallel.h"

namespace grotto::cuda {

LargeArray<Fr::Limbs> random_integers(size_t count) {
  LargeArray<Fr::Limbs> integers(count);
  parallel_ranges(count, 1 << 16, [&](size_t begin, size_t end) {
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

benchmark::internal::Benchmark* add_benchmark(const char* name, void (*run)(benchmark::State&)) {
  return benchmark::RegisterBenchmark(name, run)->Iterations(3)->UseManualTime()->Unit(
      benchmark::kMillisecond);
}

}  // namespace grotto::cuda

int main(int argc, char** argv) {
  using namespace grotto::cuda;
  benchmark::Initialize(&argc, argv);
  if (device_count() == 0) {
    std::fputs("There is no GPU to measure.\n", stderr);
    return 1;
  }
  add_arithmetic_benchmarks();
  add_quotient_benchmarks();
  add_msm_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
}

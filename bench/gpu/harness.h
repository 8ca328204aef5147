// The GPU's kernels by themselves, timed on the device. Every timed result is checked.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>

#include "algebra/fr.h"
#include "backend/cuda/runtime/transfer.h"
#include "base/os/pages.h"

namespace grotto::cuda {

// Memory for whatever `lay_out` takes from an arena, and what it returned.
template <class LayOut>
struct OnDevice {
  DeviceMemory memory;
  Arena arena{memory.span()};
  std::invoke_result_t<LayOut, Arena&> parts;

  explicit OnDevice(const LayOut& lay_out)
      : memory(Arena::measure(lay_out)), parts(lay_out(arena)) {}
};

LargeArray<Fr::Limbs> random_integers(size_t count);

void time_on_device(benchmark::State& state, const Stream& stream,
                    const std::function<void()>& queue_work);

inline void expect(benchmark::State& state, bool is_right) {
  if (!is_right) state.SkipWithError("wrong result");
}

benchmark::internal::Benchmark* add_benchmark(const char* name, void (*run)(benchmark::State&));

void add_arithmetic_benchmarks();
void add_quotient_benchmarks();
void add_msm_benchmarks();

}  // namespace grotto::cuda

// The host's share of a proof. The CPU column counts all threads, so it is in core-seconds.
#include <benchmark/benchmark.h>

#include "base/os/process_memory.h"
#include "filecoin/proof_kinds.h"

namespace grotto {
namespace {

void time_compile(benchmark::State& state, const CircuitId& id) {
  const PeakMemory peak;
  while (state.KeepRunning()) benchmark::DoNotOptimize(compile_circuit(id));
  state.counters["peak_MiB"] = static_cast<double>(peak.bytes()) / kMiB;
}

void time_decode(benchmark::State& state, const CircuitId& id) {
  const Request request = make_sample(id, {});
  while (state.KeepRunning()) benchmark::DoNotOptimize(decode_request(request));
}

// Generating a witness checks it too: it throws unless every root comes out right.
void time_witness(benchmark::State& state, const CircuitId& id) {
  const Circuit circuit = compile_circuit(id);
  const Partition partition = decode_request(make_sample(id, {})).partitions[0];
  while (state.KeepRunning())
    benchmark::DoNotOptimize(generate_witness(circuit, partition.synthesis));
}

void register_stage(const std::string& stage, void (*run)(benchmark::State&, const CircuitId&)) {
  for (const ProofKind kind : kProofKinds) {
    const CircuitId id{kind, SectorSize::of_height(30)};
    benchmark::RegisterBenchmark((stage + "/" + id.name()).c_str(), run, id)
        ->Unit(benchmark::kMillisecond)
        ->MeasureProcessCPUTime()
        ->UseRealTime();
  }
}

}  // namespace
}  // namespace grotto

int main(int argc, char** argv) {
  grotto::register_stage("compile", grotto::time_compile);
  grotto::register_stage("decode", grotto::time_decode);
  grotto::register_stage("witness", grotto::time_witness);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}

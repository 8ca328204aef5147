// What the tests of whole keys on the GPU share.
#pragma once

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/cuda_key.h"
#include "groth16/prover.h"
#include "groth16/verifier.h"
#include "support/helpers.h"
#include "support/toy_circuit.h"

namespace grotto::test {

// Which way the streamed bases of L, A and B take.
enum class Route : uint8_t { workspace, carousel };

class GpuKey : public testing::Test {
 protected:
  void SetUp() override {
    if (cuda::device_count() == 0) GTEST_SKIP() << "there is no GPU";
    gpu = std::move(cuda::make_backends(std::array{0U}).front());
    workspace_ = std::make_unique<cuda::Workspace>(Urgency::normal);
  }

  ProvingKey open(const Bytes& params, const Circuit& circuit) const {
    return {KeyFile(dir.write("key.params", as_text(params))), circuit};
  }

  ProvingKey open_derived(const Circuit& circuit, const Witness& reference, Backend& maker) const {
    const Bytes derived = toy_derived_key(circuit, reference, maker);
    return {KeyFile(dir.path() / "key.params"), circuit,
            DerivedKeyFile(dir.write("key.derived", as_text(derived)))};
  }

  std::unique_ptr<LoadedKey> load_resident(const ProvingKey& key) {
    return gpu->load(key, copy, {}, ignore_progress);
  }

  std::unique_ptr<LoadedKey> load(const ProvingKey& key, const cuda::MemoryPlan& plan) {
    return cuda::load_key(key, copy, plan, Urgency::normal, *workspace_, ignore_progress);
  }

  // A fifth of the bases resident, a third in the host's copy, and the rest read from the file.
  std::unique_ptr<LoadedKey> load_streaming(const ProvingKey& key, Route route = Route::workspace) {
    auto loaded = load(key, streaming_plan(key.shape(), route));
    warning = loaded->copy_to_host(CopyExtent::streamed, key.shape().size_of_bases() / 3,
                                   ignore_progress);
    return loaded;
  }

  static cuda::MemoryPlan streaming_plan(const KeyShape& shape, Route route = Route::workspace) {
    const uint64_t size = shape.size_of_bases();
    const cuda::Tuning tuning = cuda::tuning_of_device(0);
    const uint64_t buffer = std::max(size / 16 / kKiB, uint64_t{16}) * kKiB;
    const auto carousel = cuda::CarouselPlan::of(shape, tuning, buffer, /*seats=*/3, /*batch=*/3);
    return cuda::MemoryPlan::within(
        shape, tuning,
        cuda::Allowance{
            .workspace = 16 * kMiB + 3 * size,
            .witness_band = shape.circuit.fields.count() * sizeof(Fr) / 2,
            .resident = size / 5,
            .buffer = buffer,
            .batch = 3,
            .carousel = route == Route::carousel ? std::optional(carousel) : std::nullopt});
  }

  // With the same blinding, so that they can be compared.
  static Bytes proof_from(const ProvingKey& key, const KeySums& sums) {
    return assemble_proof(key.verifying_key(), sums, {Fr(3), Fr(5)}).encode();
  }

  static void expect_valid(const ProvingKey& key, const KeySums& sums, const Partition& partition) {
    EXPECT_NO_THROW(verify(key.verifying_key(), partition.public_inputs,
                           ByteView(proof_from(key, sums)).first<Proof::kSize>()));
  }

  // Returns that proof.
  Bytes expect_the_cpus_proof(const ProvingKey& key, const Partition& partition) {
    const auto sums_with = [&](const std::unique_ptr<LoadedKey>& loaded) {
      return loaded->sum_all(generate_witness(key.circuit(), partition.synthesis));
    };
    copy.shrink_to(0);
    const KeySums sums = sums_with(cpu::make_backend()->load(key, copy, {}, ignore_progress));
    EXPECT_EQ(proof_from(key, sums), proof_from(key, sums_with(load_resident(key))));
    for (const Route route : {Route::carousel, Route::workspace}) {
      copy.shrink_to(0);
      EXPECT_EQ(proof_from(key, sums), proof_from(key, sums_with(load_streaming(key, route))));
    }
    expect_valid(key, sums, partition);
    return proof_from(key, sums);
  }

  TempDir dir;
  std::unique_ptr<Backend> gpu;
  HostCopy copy;
  std::optional<std::string> warning;

 private:
  std::unique_ptr<cuda::Workspace> workspace_;
};

}  // namespace grotto::test

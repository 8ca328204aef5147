// Whole keys on the GPU against the CPU's. Like cuda_test.cpp, this is built twice.
#include "backend/cuda/cuda_key.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"
#include "filecoin/proof_kinds.h"
#include "groth16/prover.h"
#include "groth16/verifier.h"
#include "support/helpers.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

using cuda::Allowance;
using cuda::MemoryPlan;

class GpuKey : public testing::Test {
 protected:
  void SetUp() override {
    if (cuda::device_count() == 0) GTEST_SKIP() << "there is no GPU";
    gpu = std::move(cuda::make_backends(std::array{0U}).front());
    workspace_ = std::make_unique<cuda::Workspace>(Urgency::normal);
  }

  std::shared_ptr<const KeyFile> open(const Bytes& params) const {
    return std::make_shared<KeyFile>(dir.write("key.params", as_text(params)));
  }

  std::unique_ptr<LoadedKey> load(const std::shared_ptr<const KeyFile>& file,
                                  const Circuit& circuit, const MemoryPlan& plan) {
    return cuda::load_key(file, circuit, plan, Urgency::normal, *workspace_, copies_,
                          ignore_progress);
  }

  // A third of the bases resident, a third in the host's copy, and a third read from the file.
  static MemoryPlan streaming_plan(const Circuit& circuit) {
    const uint64_t size = KeyLayout::of(circuit).file_size();
    return MemoryPlan::within(circuit, cuda::tuning_of_device(0),
                              Allowance{.workspace = 16 * kMiB + 3 * size,
                                        .witness_window = circuit.fields.count() * sizeof(Fr) / 2,
                                        .resident = size / 4,
                                        .buffer = std::max(size / 16, 16 * kKiB),
                                        .host_copy = size / 4,
                                        .batch = 3});
  }

  // With the same blinding, so that they can be compared.
  static Bytes proof_from(const KeyFile& file, const KeySums& sums) {
    return assemble_proof(file.verifying_key(), sums, {Fr(3), Fr(5)}).encode();
  }

  void expect_the_cpus_proof(const Circuit& circuit, const Partition& partition,
                             const Bytes& params) {
    const auto file = open(params);
    const Witness witness = generate_witness(circuit, partition.synthesis);
    const auto prove = [&](const std::unique_ptr<LoadedKey>& key) {
      return proof_from(*file, key->evaluate_alone(witness));
    };
    const Bytes proof = prove(cpu::make_backend()->load(file, circuit, {}, ignore_progress));
    EXPECT_EQ(proof, prove(gpu->load(file, circuit, {}, ignore_progress)));
    EXPECT_EQ(proof, prove(load(file, circuit, streaming_plan(circuit))));
    EXPECT_NO_THROW(verify(file->verifying_key(), partition.public_inputs,
                           ByteView(proof).first<Proof::kSize>()));
  }

  TempDir dir;
  std::unique_ptr<Backend> gpu;

 private:
  std::unique_ptr<cuda::Workspace> workspace_;
  cuda::HostCopies copies_;
};

TEST_F(GpuKey, SetupIsByteIdenticalToTheCpus) {
  const Circuit circuit = toy_circuit(1);
  EXPECT_TRUE(toy_key(circuit, *gpu) == toy_key(circuit, *cpu::make_backend()));
}

TEST_F(GpuKey, AProofIsByteIdenticalToTheCpusWhereverTheBasesAre) {
  const Circuit circuit = toy_circuit(3);
  const MemoryPlan plan = streaming_plan(circuit);
  ASSERT_GT(plan.sections[0].resident.count, 0);
  ASSERT_GT(plan.footprint.copy_bytes, 0);
  ASSERT_GT(plan.sections[3].chunks.size(), 1);
  ASSERT_LT(plan.sections[3].copied.end(), plan.sections[3].base_count());
  ASSERT_GT(plan.row_windows.size(), 1);

  expect_the_cpus_proof(circuit, toy_partition(8, 3), toy_key(circuit, *cpu::make_backend()));
}

#ifndef GROTTO_EMULATED_CUDA
TEST_F(GpuKey, ProofsOfEveryKindAreByteIdenticalToTheCpus) {
  for (const ProofKind kind : kProofKinds) {
    const CircuitId id{kind, SectorSize::of_registered_proof(0)};
    SCOPED_TRACE(id.name());
    const Circuit circuit = compile_circuit(id);
    expect_the_cpus_proof(circuit, decode_request(make_sample(id, {})).partitions[0],
                          toy_key(circuit, *gpu));
  }
}
#endif

TEST_F(GpuKey, ABatchSharesItsBasesAndCanBeStoppedAndRunAgain) {
  const Circuit circuit = toy_circuit(1);
  const auto file = open(toy_key(circuit, *cpu::make_backend()));
  const auto key = load(file, circuit, streaming_plan(circuit));
  ASSERT_EQ(key->batch_limit(), 3);
  std::vector<Witness> witnesses;
  for (const uint64_t seed : {1, 2, 3})
    witnesses.push_back(generate_witness(circuit, toy_partition(seed, 1).synthesis));
  const std::array<const Witness*, 3> batch{&witnesses[2], &witnesses[1], witnesses.data()};

  size_t checkpoints = 0;
  const auto stop_midway = [&] {
    if (++checkpoints == 4) throw bad_input("stop");
  };
  EXPECT_EQ(error_of([&] { key->evaluate(witnesses[0], batch, stop_midway); }), "stop");

  const Evaluation together = key->evaluate(witnesses[0], batch, [] {});
  for (size_t i = 0; i < batch.size(); ++i) {
    const Evaluation alone = key->evaluate(witnesses[i], {}, [] {});
    const Bytes proof = proof_from(*file, {together.batch[2 - i], alone.h});
    EXPECT_NO_THROW(verify(file->verifying_key(), toy_partition(i + 1, 1).public_inputs,
                           ByteView(proof).first<Proof::kSize>()));
  }
  const uint64_t for_one = key->evaluate(witnesses[0], std::span(batch).first(1), [] {}).bus_bytes;
  EXPECT_NEAR(together.bus_bytes - for_one, 2 * Witness::size_in_bytes(circuit), 16);
}

TEST_F(GpuKey, KeysShareOneHostCopy) {
  const Circuit circuit = toy_circuit(1);
  const auto file = open(toy_key(circuit, *cpu::make_backend()));
  const MemoryPlan plan = streaming_plan(circuit);
  MemoryPlan wanting_less = plan;
  wanting_less.footprint.copy_bytes = 1;
  for (auto& section : wanting_less.sections) section.copied.count = 0;

  auto first = load(file, circuit, plan);
  EXPECT_EQ(load(file, circuit, wanting_less)->footprint().copy_bytes, plan.footprint.copy_bytes);
  first.reset();
  EXPECT_EQ(load(file, circuit, wanting_less)->footprint().copy_bytes, 0);
}

TEST_F(GpuKey, ABadPointIsNamedWhetherItIsLoadedOrStreamed) {
  const Circuit circuit = toy_circuit(1);
  const KeyLayout layout = KeyLayout::of(circuit);
  const Bytes sound = toy_key(circuit, *cpu::make_backend());
  const MemoryPlan plan = streaming_plan(circuit);
  for (const auto& [section, byte, change, problem] :
       {std::tuple(Section::h, 95, 1, "not a point on the curve"),
        std::tuple(Section::l, 0, 0x40, "not the encoding"),
        std::tuple(Section::b_g2, 100, 1, "not a point on the curve")}) {
    const uint32_t point = layout.count(section) - 1;
    Bytes params = sound;
    params[layout.offset(section) + point * point_size(section) + byte] ^= change;
    const auto file = open(params);
    const auto is_named =
        HasSubstr(fmt::format("section {}, point {}: {}", section_name(section), point, problem));
    EXPECT_THAT(error_of([&] { gpu->load(file, circuit, {}, ignore_progress); }), is_named);
    EXPECT_THAT(error_of([&] { load(file, circuit, plan)->evaluate_alone(Witness(circuit)); }),
                is_named);
  }
}

TEST_F(GpuKey, AFileThatShrinksWhileItStreamsIsAnError) {
  const Circuit circuit = toy_circuit(1);
  const auto file = open(toy_key(circuit, *cpu::make_backend()));
  const auto key = load(file, circuit, streaming_plan(circuit));
  std::filesystem::resize_file(file->path(), file->layout().offset(Section::b_g2));
  EXPECT_THAT(error_of([&] { key->evaluate_alone(Witness(circuit)); }), HasSubstr("key.params"));
}

TEST_F(GpuKey, TooLittleRoomIsAnOverload) {
  const Circuit circuit = toy_circuit(0);
  const auto file = open(toy_key(circuit, *cpu::make_backend()));
  EXPECT_THAT(error_of([&] { gpu->load(file, circuit, {.device_bytes = kMiB}, ignore_progress); }),
              HasSubstr("of GPU memory, and only 1.0 MiB is free"));
}

}  // namespace
}  // namespace grotto::test

// Whole keys on the GPU against the CPU's. Like cuda_test.cpp, this is built twice.
#include "backend/gpu_key.h"
#include "engine/devices/known_answer.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/reference_witness.h"

namespace grotto::test {
namespace {

using cuda::MemoryPlan;

TEST_F(GpuKey, SetupIsByteIdenticalToTheCpus) {
  const Circuit circuit = toy_circuit(1);
  EXPECT_TRUE(toy_key(circuit, *gpu) == toy_key(circuit, *cpu::make_backend()));
}

TEST_F(GpuKey, AProofIsByteIdenticalToTheCpusWhereverTheBasesAre) {
  const Circuit circuit = toy_circuit(3);
  const ProvingKey key = open(toy_key(circuit, *cpu::make_backend()), circuit);
  const MemoryPlan plan = streaming_plan(key.shape());
  ASSERT_GT(plan.sections[0].resident_count, 0);
  ASSERT_GT(plan.sections[3].chunks.size(), 1);
  ASSERT_GT(plan.row_bands.size(), 1);

  expect_the_cpus_proof(key, toy_partition(8, 3));
  EXPECT_GT(copy.size_in_bytes(), 0);
  EXPECT_LT(copy.size_in_bytes(), plan.footprint.streamed_bytes);
  EXPECT_FALSE(warning);
}

TEST_F(GpuKey, ADerivedKeyGivesThePlainKeysProofWhereverTheBasesAre) {
  const Circuit circuit = toy_circuit(3);
  const auto maker = cpu::make_backend();
  const ProvingKey plain = open(toy_key(circuit, *maker), circuit);
  const Partition partition = toy_partition(8, 3);
  const Bytes proof = proof_from(
      plain, load_resident(plain)->sum_all(generate_witness(circuit, partition.synthesis)));

  // The last reference is the witness itself, so that no row has a scalar.
  for (const Witness& reference :
       {blank_witness(circuit), generate_witness(circuit, toy_partition(3, 3).synthesis),
        generate_witness(circuit, partition.synthesis)}) {
    const ProvingKey derived = open_derived(circuit, reference, *maker);
    ASSERT_GT(streaming_plan(derived.shape()).sections[0].chunks.size(), 1);
    EXPECT_EQ(expect_the_cpus_proof(derived, partition), proof);
  }
}

TEST_F(GpuKey, OnlyTheBasesOfRunsWithAChangedRowCrossTheBus) {
  const Circuit circuit = toy_circuit(3);
  const auto maker = cpu::make_backend();
  open(toy_key(circuit, *maker), circuit);
  const auto witness_of = [&](uint64_t seed) {
    return std::make_shared<Witness>(generate_witness(circuit, toy_partition(seed, 3).synthesis));
  };
  const ProvingKey key = open_derived(circuit, *witness_of(8), *maker);
  cuda::Allowance nothing_resident{.workspace = 64 * kMiB, .buffer = 32 * kKiB};
  const auto loaded =
      load(key, MemoryPlan::within(key.shape(), cuda::tuning_of_device(0), nothing_resident));
  const auto bytes_for = [&](uint64_t seed) {
    return loaded->sum_quotient(witness_of(seed), [] {}).use.bus_bytes -
           Witness::size_in_bytes(circuit);
  };
  EXPECT_LT(bytes_for(8), kKiB);
  EXPECT_GT(bytes_for(3), key.shape().sections[0].size() * 9 / 10);
}

TEST_F(GpuKey, AWitnessWithMoreScalarsThanThereIsRoomForIsSummedInTwoRounds) {
  const Circuit circuit = toy_circuit(3);
  const auto maker = cpu::make_backend();
  open(toy_key(circuit, *maker), circuit);
  const ProvingKey key = open_derived(circuit, blank_witness(circuit), *maker);
  const Partition partition = toy_partition(8, 3);
  const std::array<SharedWitness, 1> batch{
      std::make_shared<Witness>(generate_witness(circuit, partition.synthesis))};
  const auto loaded = load_streaming(key);
  const QuotientSum quotient = loaded->sum_quotient(batch[0], [] {});
  EXPECT_EQ(std::ranges::count(quotient.use.spans, "msm-h", &Span::stage), 2);
  expect_valid(key, {loaded->sum_witnesses(batch, [] {}).members[0], quotient.h}, partition);
}

TEST_F(GpuKey, PassesItsKnownAnswerTest) {
  EXPECT_TRUE(gives_known_answer(*gpu, [] {}));
}

#ifdef GROTTO_EMULATED_CUDA
TEST_F(GpuKey, TheKnownAnswerTestCatchesAFaultInTheAffineAdditionsOrTheDerivedKeysKernels) {
  for (const char* kernel : {"AdvanceSums", "AddXTimesDy"}) {
    const EmulatedFaults faults{.skipped_kernel = kernel};
    EXPECT_FALSE(gives_known_answer(*gpu, [] {})) << kernel;
  }
}

TEST_F(GpuKey, TheKnownAnswerTestRunsEveryKernelThatAProofDoes) {
  std::set<uintptr_t> in_proofs;
  {
    const EmulatedFaults faults{.launched = &in_proofs};
    const Circuit circuit = toy_circuit(1);
    const Witness reference = generate_witness(circuit, toy_partition(2, 1).synthesis);
    expect_the_cpus_proof(open(toy_key(circuit, *cpu::make_backend()), circuit),
                          toy_partition(8, 1));
    expect_the_cpus_proof(open_derived(circuit, reference, *cpu::make_backend()),
                          toy_partition(8, 1));
  }
  std::set<uintptr_t> in_test;
  const EmulatedFaults faults{.launched = &in_test};
  ASSERT_TRUE(gives_known_answer(*gpu, [] {}));
  EXPECT_GT(in_proofs.size(), 20);
  EXPECT_THAT(in_test, testing::IsSupersetOf(in_proofs));
}

TEST_F(GpuKey, MemoryThatCannotBePinnedServesAllTheSame) {
  const EmulatedFaults faults{.refuses_to_pin = true};
  const Circuit circuit = toy_circuit(1);
  expect_the_cpus_proof(open(toy_key(circuit, *cpu::make_backend()), circuit), toy_partition(8, 1));
  EXPECT_GT(copy.size_in_bytes(), 0);
  EXPECT_THAT(warning.value_or(""), HasSubstr("check the limit on locked memory"));
}
#else
TEST_F(GpuKey, ProofsOfEveryKindAreByteIdenticalToTheCpus) {
  for (const ProofKind kind : kProofKinds) {
    const CircuitId id{kind, SectorSize::of_registered_proof(0)};
    SCOPED_TRACE(id.name());
    const Circuit circuit = compile_circuit(id);
    const Statement statement = decode_request(make_sample(id, {}));
    const Partition& partition = statement.partitions[0];
    const Bytes proof = expect_the_cpus_proof(open(toy_key(circuit, *gpu), circuit), partition);
    if (!has_derived_key(kind)) continue;
    const ProvingKey derived = open_derived(circuit, reference_witness(id, circuit), *gpu);
    EXPECT_EQ(expect_the_cpus_proof(derived, partition), proof);
  }
}
#endif

TEST_F(GpuKey, ABatchSharesItsBasesAndCanBeStoppedAndRunAgain) {
  const Circuit circuit = toy_circuit(1);
  const ProvingKey key = open(toy_key(circuit, *cpu::make_backend()), circuit);
  const auto loaded = load_streaming(key);
  ASSERT_EQ(loaded->batch_limit(), 3);
  std::vector<SharedWitness> batch;
  for (const uint64_t seed : {0, 1, 2}) {
    batch.push_back(
        std::make_shared<Witness>(generate_witness(circuit, toy_partition(seed, 1).synthesis)));
  }

  size_t checkpoints = 0;
  const auto stop_midway = [&] {
    if (++checkpoints == 4) throw bad_input("stop");
  };
  EXPECT_EQ(error_of([&] { loaded->sum_witnesses(batch, stop_midway); }), "stop");

  const BatchSums together = loaded->sum_witnesses(batch, [] {});
  const uint64_t for_one = loaded->sum_witnesses(std::span(batch).last(1), [] {}).use.bus_bytes;
  EXPECT_NEAR(together.use.bus_bytes - for_one, 2 * Witness::size_in_bytes(circuit), 16);
  for (size_t i = 0; i < batch.size(); ++i) {
    expect_valid(key, {together.members[i], loaded->sum_quotient(batch[i], [] {}).h},
                 toy_partition(i, 1));
  }
}

TEST_F(GpuKey, AWholeHostCopyTakesTheFilesPlace) {
  const Circuit circuit = toy_circuit(1);
  const ProvingKey key = open(toy_key(circuit, *cpu::make_backend()), circuit);
  auto loaded = load_streaming(key);
  for (const CopyExtent extent : {CopyExtent::streamed, CopyExtent::resident})
    loaded->copy_to_host(extent, UINT64_MAX, ignore_progress);
  EXPECT_EQ(copy.size_in_bytes(), key.shape().size_of_bases());

  std::filesystem::resize_file(dir.path() / "key.params", 0);
  loaded = load_streaming(key);
  const Partition partition = toy_partition(4, 1);
  expect_valid(key, loaded->sum_all(generate_witness(circuit, partition.synthesis)), partition);
}

TEST_F(GpuKey, ABadPointIsNamedWhetherItIsLoadedOrStreamed) {
  const Circuit circuit = toy_circuit(1);
  const KeyLayout layout = KeyLayout::of(circuit);
  const Bytes sound = toy_key(circuit, *cpu::make_backend());
  for (const auto& [section, byte, change, problem] :
       {std::tuple(Section::h, 95, 1, "not a point on the curve"),
        std::tuple(Section::l, 0, 0x40, "not the encoding"),
        std::tuple(Section::b_g2, 100, 1, "not a point on the curve")}) {
    const uint32_t point = layout.count(section) - 1;
    Bytes params = sound;
    params[layout.offset(section) + point * point_size(section) + byte] ^= change;
    const ProvingKey key = open(params, circuit);
    const auto is_named =
        HasSubstr(fmt::format("section {}, point {}: {}", section_name(section), point, problem));
    copy.shrink_to(0);
    EXPECT_THAT(error_of([&] { load_resident(key); }), is_named);
    for (const Route route : {Route::workspace, Route::carousel}) {
      copy.shrink_to(0);
      EXPECT_THAT(error_of([&] { load_streaming(key, route)->sum_all(Witness(circuit)); }),
                  is_named);
    }
  }
}

TEST_F(GpuKey, AFileThatShrinksWhileItStreamsIsAnError) {
  const Circuit circuit = toy_circuit(1);
  const ProvingKey key = open(toy_key(circuit, *cpu::make_backend()), circuit);
  const auto loaded = load_streaming(key);
  std::filesystem::resize_file(dir.path() / "key.params",
                               KeyLayout::of(circuit).offset(Section::b_g2));
  EXPECT_THAT(error_of([&] { loaded->sum_all(Witness(circuit)); }), HasSubstr("key.params"));
}

TEST_F(GpuKey, TooLittleRoomIsAnError) {
  const Circuit circuit = toy_circuit(0);
  const ProvingKey key = open(toy_key(circuit, *cpu::make_backend()), circuit);
  EXPECT_THAT(error_of([&] { gpu->load(key, copy, {.device_bytes = kMiB}, ignore_progress); }),
              HasSubstr("of GPU memory, and only 1.0 MiB is free"));
}

}  // namespace
}  // namespace grotto::test

// Each kernel against its plain twin. This file is built twice: for a GPU, and for the emulator.
#include <list>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/quotient.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/msm/msm.h"
#include "backend/cuda/quotient.h"
#include "backend/field_probe.h"
#include "filecoin/proof_kinds.h"
#include "groth16/prover.h"
#include "groth16/verifier.h"
#include "support/helpers.h"
#include "support/msm_cases.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

using cuda::Arena;
using cuda::DeviceSpan;

#ifdef GROTTO_EMULATED_CUDA
constexpr bool kIsEmulated = true;
#else
constexpr bool kIsEmulated = false;
#endif

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (cuda::device_count() == 0) GTEST_SKIP() << "there is no GPU";
    transfer_ = std::make_unique<cuda::Transfer>(
        10'000, Urgency::normal);  // Small, so that it is used many times over.
  }

  cuda::Transfer& transfer() { return *transfer_; }
  const cuda::Stream& stream() { return transfer_->stream(); }

  // Each in an allocation of its own, so that compute-sanitizer sees an overrun.
  template <class T>
  DeviceSpan<T> allocate(size_t count) {
    return Arena(memory_.emplace_back(count * sizeof(T) + 1).span()).take<T>(count);
  }

  template <class T>
  DeviceSpan<T> upload(const std::vector<T>& items) {
    const auto span = allocate<T>(items.size());
    transfer().upload(items, span);
    return span;
  }

  auto lay_out(const auto& take) {
    Arena arena(allocate<uint8_t>(Arena::measure(take)));
    return take(arena);
  }

  void free_all() { memory_.clear(); }

  template <class F>
  void check_field(const std::vector<F>& values);
  template <class Group>
  void check_msm(size_t count, size_t scratch_limit);
  template <class Group>
  void check_masked_sum(size_t count, size_t scratch_limit);

 private:
  std::unique_ptr<cuda::Transfer> transfer_;
  std::list<cuda::DeviceMemory> memory_;
};

// Elements whose Montgomery limbs are extreme, since those are what the carries see.
template <class F>
std::vector<F> awkward_elements() {
  using Limbs = std::array<uint64_t, sizeof(F) / 8>;
  Seeded random;
  std::vector<F> values;
  for (int i = 0; i < 10; ++i) {
    Limbs limbs{};
    for (uint64_t& limb : limbs)
      limb = std::array<uint64_t, 4>{0, ~0ULL, 1ULL << 31,
                                     random.integer()}[i < 4 ? i : random.integer() % 4];
    limbs.back() >>= 4;
    values.push_back(std::bit_cast<F>(limbs));
  }
  values.push_back(std::bit_cast<F>(Limbs{1}));
  for (size_t i = values.size(); i-- > 0;) values.push_back(F{} - values[i]);
  return values;
}

template <class F>
void Gpu::check_field(const std::vector<F>& values) {
  std::vector<FieldProbe<F>> probes;
  for (const F& x : values) {
    for (const F& y : values) probes.push_back({.x = x, .y = y});
  }
  const auto on_device = upload(probes);
  run_probes(stream(), on_device);
  for (const auto& [x, y, sum, difference, product, square, two_products, inverse] :
       transfer().download(on_device)) {
    ASSERT_TRUE(sum == x + y && difference == x - y && product == x * y);
    if constexpr (!std::is_same_v<F, Fr>) {
      ASSERT_TRUE(square == x * x && two_products == x * y + y * y && inverse == x.inverse());
    }
  }
}

TEST_F(Gpu, FieldsMatchBlst) {
  check_field(awkward_elements<Fr>());
  const std::vector<Fp> parts = awkward_elements<Fp>();
  check_field(parts);
  std::vector<Fp2> pairs(parts.size());
  for (size_t i = 0; i < parts.size(); ++i)
    pairs[i].raw = {{parts[i].raw, parts[i * 7 % parts.size()].raw}};
  check_field(pairs);
}

TEST_F(Gpu, NttMatchesTheCpuWithOneTwoAndThreePasses) {
  Seeded random;
  for (const unsigned log_size : {1, 2, 5, 9, 10, 11, 13, 19}) {
    const Domain domain = Domain::covering(size_t{1} << log_size);
    for (const Fr& shift : {Domain::coset_shift(), Fr::one()}) {
      SCOPED_TRACE(log_size);
      const auto run = [&](cuda::Ntt::Direction direction, const std::vector<Fr>& input) {
        const auto ntt =
            lay_out([&](Arena& arena) { return cuda::Ntt(arena, domain, shift, direction); });
        ntt.upload(transfer());
        const auto data = upload(input);
        ntt.run(stream(), data);
        return transfer().download(data);
      };
      const std::vector<Fr> input = random.scalars(domain.size());
      const cpu::Ntt twin(domain, shift);
      std::vector<Fr> values = input;
      twin.evaluate(values);
      ASSERT_TRUE(run(cuda::Ntt::Direction::evaluate, input) == values);
      values = input;
      twin.interpolate(values, Fr(domain.size()));
      ASSERT_TRUE(run(cuda::Ntt::Direction::interpolate, input) == values);
    }
  }
}

TEST_F(Gpu, RowsAndQuotientMatchTheCpu) {
  for (const size_t rounds : {0, 1, 9}) {
    const Circuit circuit = toy_circuit(rounds);
    const Witness witness = generate_witness(circuit, toy_partition(5, rounds).synthesis);
    const Domain domain = circuit.domain();
    const auto rows =
        lay_out([&](Arena& arena) { return cuda::DeviceCircuit::take(arena, circuit); });
    const auto values =
        lay_out([&](Arena& arena) { return cuda::DeviceWitness::take(arena, circuit); });
    const auto quotient = lay_out([&](Arena& arena) { return cuda::Quotient(arena, domain); });
    rows.upload(transfer(), circuit);
    values.upload(transfer(), witness);
    quotient.upload(transfer());
    const auto a = allocate<Fr>(domain.size());
    const auto b = allocate<Fr>(domain.size());

    cpu::RowValues expected = cpu::evaluate_rows(circuit, witness);
    cuda::evaluate_rows(stream(), rows, values, a, b);
    EXPECT_TRUE(std::ranges::equal(transfer().download(a), expected.a));
    EXPECT_TRUE(std::ranges::equal(transfer().download(b), expected.b));

    quotient.run(stream(), rows, values, a, b);
    const auto as_is = [](const Fr& integer) { return std::bit_cast<Fr::Limbs>(integer); };
    EXPECT_TRUE(std::ranges::equal(
        transfer().download(a), cpu::Quotient(domain)(std::move(expected)), {}, as_is, &Fr::limbs));
  }
}

template <class Group>
void Gpu::check_msm(size_t count, size_t scratch_limit) {
  const cuda::Msm<Group> msm(count, scratch_limit);
  ASSERT_LE(msm.scratch_size(), scratch_limit);
  for (auto& example : msm_cases<Group>(count)) {
    SCOPED_TRACE(fmt::format("{}, {} terms in {} bytes", example.name, count, scratch_limit));
    // The bases go in backwards, and one scalar in eleven has none.
    std::vector<Fr> integers;
    std::vector<uint32_t> positions;
    for (size_t i = 0; i < count; ++i) {
      integers.push_back(std::bit_cast<Fr>(example.scalars[i].limbs()));
      positions.push_back(i % 11 == 10 ? cuda::MsmTerms::kNoBase : count - 1 - i);
      if (i % 11 == 10) example.scalars[i] = Fr();
    }
    std::ranges::reverse(example.bases);

    const auto sums = allocate<cuda::Xyzz<Group>>(cuda::Msm<Group>::kMostSums);
    stream().fill(sums.bytes(), 0xa5);
    msm.run(stream(), {upload(integers), upload(positions)}, upload(example.bases),
            allocate<uint8_t>(msm.scratch_size()), sums);
    EXPECT_TRUE(msm.combine(transfer().download(sums)) == example.answer());
    free_all();
  }
}

TEST_F(Gpu, MsmMatchesItsClosedForm) {
  for (const size_t count : {0, 1, 2, 97}) {
    check_msm<G1>(count, kGiB);
    if (count != 2) check_msm<G2>(count, kGiB);
  }
  if (kIsEmulated) return;
  check_msm<G1>(300'007, kGiB);
  check_msm<G2>(50'021, kGiB);
}

TEST_F(Gpu, MsmRunsInChunksWithinLittleScratch) {
  const size_t count = kIsEmulated ? 1'501 : 40'009;
  for (const size_t scratch : {405 * kKiB, kMiB}) {
    const auto plan = cuda::MsmPlan::choose(count, sizeof(cuda::Xyzz<G1>), scratch);
    EXPECT_LT(plan.entries(), count * plan.windows.count);
    EXPECT_TRUE(scratch == kMiB || plan.points_per_pass < count);
    check_msm<G1>(count, scratch);
  }
  if (!kIsEmulated) check_msm<G2>(count, kMiB);
  EXPECT_THAT(error_of([&] { cuda::MsmPlan::choose(count, sizeof(cuda::Xyzz<G1>), 1000); }),
              HasSubstr("too little"));
}

template <class Group>
void Gpu::check_masked_sum(size_t count, size_t scratch_limit) {
  Seeded random;
  for (auto& example : msm_cases<Group>(count)) {
    // Two variables in three have a base. None, all or a random half of the bits are set.
    Bitmap members(count * 3 / 2 + 2);
    Bitmap bits(members.size());
    for (size_t variable = 0, base = 0; variable < members.size(); ++variable) {
      const bool is_set =
          example.name != "zero scalars" && (example.name != "random" || random.integer() % 2 == 0);
      if (is_set) bits.set(variable);
      if (variable % 3 == 1 || base == count) continue;
      members.set(variable);
      example.scalars[base++] = Fr(static_cast<uint64_t>(is_set));
    }
    const IndexSet set(members);
    const cuda::MaskedSum<Group> masked(set.words().size(), scratch_limit);
    const auto sum = allocate<cuda::Xyzz<Group>>(1);
    masked.run(stream(), upload(bits.words()), {upload(set.words()), upload(set.word_ranks())},
               upload(example.bases), allocate<uint8_t>(masked.scratch_size()), sum);
    EXPECT_TRUE(transfer().download(sum)[0].to_point() == example.answer())
        << example.name << ", " << count;
    free_all();
  }
}

TEST_F(Gpu, MaskedSumMatchesItsClosedForm) {
  for (const size_t count : {0, 1, 2, 65, 3'001}) {
    check_masked_sum<G1>(count, kGiB);
    check_masked_sum<G2>(count, kGiB);
  }
  check_masked_sum<G1>(kIsEmulated ? 9'001 : 200'003, 512 * kKiB);
}

// Proves on both back ends with the same blinding, and expects the same valid bytes.
void expect_identical_proofs(const Circuit& circuit, const Partition& partition,
                             const Bytes& params, size_t scratch_limit) {
  const TempDir dir;
  const KeyFile file(dir.write("key.params", as_text(params)));
  const Witness witness = generate_witness(circuit, partition.synthesis);
  const auto prove = [&](Backend& backend) {
    const KeySums sums =
        backend.load(file, circuit, Urgency::high, ignore_progress)->evaluate(witness).sums;
    return assemble_proof(file.verifying_key(), sums, {Fr(3), Fr(5)}).encode();
  };
  const Bytes proof = prove(*cuda::make_backend(0, {scratch_limit}));
  EXPECT_EQ(proof, prove(*cpu::make_backend()));
  EXPECT_NO_THROW(
      verify(file.verifying_key(), partition.public_inputs, ByteView(proof).first<Proof::kSize>()));
}

TEST_F(Gpu, SetupAndProofAreByteIdenticalToTheCpus) {
  const Circuit circuit = toy_circuit(2);
  const Bytes params = toy_key(circuit, *cuda::make_backend(0));
  EXPECT_TRUE(params == toy_key(circuit, *cpu::make_backend()));
  expect_identical_proofs(circuit, toy_partition(8, 2), params, kMiB);
}

#ifndef GROTTO_EMULATED_CUDA
TEST_F(Gpu, ProofsOfEveryKindAreByteIdenticalToTheCpus) {
  for (const ProofKind kind : kProofKinds) {
    const CircuitId id{kind, SectorSize::of_registered_proof(0)};
    SCOPED_TRACE(id.name());
    const Circuit circuit = compile_circuit(id);
    expect_identical_proofs(circuit, decode_request(make_sample(id, {})).partitions[0],
                            toy_key(circuit, *cuda::make_backend(0)),
                            kind == ProofKind::snap ? 32 * kMiB : kGiB);
  }
}
#endif

TEST_F(Gpu, ABadPointInAKeyIsNamed) {
  const Circuit circuit = toy_circuit(0);
  const KeyLayout layout = KeyLayout::of(circuit);
  const TempDir dir;
  for (const auto& [section, byte, change, message] :
       {std::tuple(Section::h, 95, 1, "section h, point 1: not a point on the curve"),
        std::tuple(Section::l, 0, 0x40, "section l, point 1: not the encoding"),
        std::tuple(Section::b_g2, 100, 1, "section b_g2, point 1: not a point on the curve")}) {
    Bytes params = toy_key(circuit, *cpu::make_backend());
    params[layout.offset(section) + point_size(section) + byte] ^= change;
    const KeyFile file(dir.write("key.params", as_text(params)));
    EXPECT_THAT(error_of([&] {
                  cuda::make_backend(0)->load(file, circuit, Urgency::normal, ignore_progress);
                }),
                HasSubstr(message));
  }
}

TEST(MsmPlan, CoversEveryBitAndFitsItsScratch) {
  for (unsigned log_count = 0; log_count <= 28; ++log_count) {
    for (const size_t scratch : {8 * kMiB, 500 * kMiB, 5 * kGiB}) {
      const auto plan = cuda::MsmPlan::choose(size_t{1} << log_count, 384, scratch);
      EXPECT_EQ(plan.windows.first_bit(plan.windows.count), 256);
      EXPECT_LE(plan.windows.row_count(), cuda::MsmPlan::kMostRows);
      EXPECT_LE(plan.scratch_size(384), scratch);
    }
  }
  EXPECT_EQ(cuda::MsmPlan::choose(1 << 27, 192, cuda::Options().msm_scratch_limit).points_per_pass,
            1 << 27);
}

}  // namespace
}  // namespace grotto::test

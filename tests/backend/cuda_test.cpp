// Each kernel against its plain twin. This file is built twice: for a GPU, and for the emulator.
#include <list>

#include "backend/cpu/derivative.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/msm/msm.h"
#include "backend/cuda/msm/terms.h"
#include "backend/cuda/msm/trial.h"
#include "backend/cuda/quotient/derivative.h"
#include "backend/cuda/quotient/quotient.h"
#include "backend/field_probe.h"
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
  void check_field(const std::vector<F>& values, const auto& run);
  template <class Group>
  std::vector<Point<Group>> run_msm(const cuda::MsmRecipe& recipe, size_t chunk_count,
                                    const auto& upload_chunk);
  template <class Group>
  void check_msm(const cuda::MsmRecipe& recipe);
  template <class Group>
  void check_masked_sum(const cuda::MsmRecipe& recipe);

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
void Gpu::check_field(const std::vector<F>& values, const auto& run) {
  std::vector<FieldProbe<F>> probes;
  for (const F& x : values) {
    for (const F& y : values) probes.push_back({.x = x, .y = y});
  }
  const auto on_device = upload(probes);
  run(stream(), on_device);
  for (const auto& [x, y, sum, difference, product, square, two_products, inverse, shared_product] :
       transfer().download(on_device)) {
    ASSERT_TRUE(sum == x + y && difference == x - y && product == x * y);
    if constexpr (!std::is_same_v<F, Fr>) {
      ASSERT_TRUE(square == x * x && two_products == x * y - y * y && inverse == x.inverse());
      ASSERT_TRUE(shared_product == product * product * product);
    }
  }
}

TEST_F(Gpu, ACriticalCopyOvertakesALongRunOfOthers) {
  if (kIsEmulated) GTEST_SKIP() << "the emulator has no bus to share";
  const cuda::PinnedMemory bases(192 * kMiB);
  const ByteView witness = bases.span().first(12 * kMiB);
  const auto buffer = allocate<uint8_t>(bases.span().size());
  const auto witness_place = allocate<uint8_t>(witness.size());
  cuda::Transfer bulk(32 * kMiB, Urgency::normal);
  cuda::Transfer critical(witness.size(), Urgency::critical);

  for (const bool uses_ring : {false, true}) {
    const auto send_bases = [&](int times) {
      for (int i = 0; i < times; ++i) {
        uses_ring ? bulk.send(bulk.stream(), buffer, [](size_t, std::span<uint8_t>) {})
                  : bulk.send_pinned(bulk.stream(), bases.span(), buffer);
      }
    };
    const cuda::Event witness_arrived;
    const cuda::Event half_the_bases_arrived;
    send_bases(2);
    critical.send_pinned(critical.stream(), witness, witness_place);
    witness_arrived.record(critical.stream());
    send_bases(14);
    half_the_bases_arrived.record(bulk.stream());
    send_bases(16);
    bulk.stream().wait();
    witness_arrived.wait();
    EXPECT_GT(half_the_bases_arrived.since(witness_arrived).count(), 0) << "ring: " << uses_ring;
  }
}

TEST_F(Gpu, FieldsMatchBlst) {
  check_field(awkward_elements<Fr>(), run_probes<Fr>);
  const std::vector<Fp> parts = awkward_elements<Fp>();
  check_field(parts, run_probes<Fp>);
  std::vector<Fp2> pairs(parts.size());
  for (size_t i = 0; i < parts.size(); ++i)
    pairs[i].raw = {{parts[i].raw, parts[i * 7 % parts.size()].raw}};
  check_field(pairs, run_probes<Fp2>);
  check_field(pairs, run_split_probes);
}

TEST_F(Gpu, NttMatchesTheCpuWithOneTwoAndThreePasses) {
  Seeded random;
  for (const unsigned log_size : {1, 2, 5, 9, 10, 11, 13, 19}) {
    const Domain domain = Domain::covering(size_t{1} << log_size);
    for (const Fr& shift : {Domain::coset_shift(), Fr::one()}) {
      SCOPED_TRACE(log_size);
      const auto run = [&](cuda::Ntt::Direction direction, const std::vector<Fr>& input) {
        const auto ntt =
            lay_out([&](Arena& arena) { return cuda::Ntt::take(arena, domain, shift, direction); });
        cuda::upload(transfer(), ntt);
        const auto data = upload(input);
        cuda::transform(stream(), ntt, data, shift == Fr::one() ? 256 : 128);
        return transfer().download(data);
      };
      const std::vector<Fr> input = random.scalars(domain.size());
      const cpu::Ntt twin(domain, shift);
      std::vector<Fr> values = input;
      twin.evaluate(values);
      ASSERT_TRUE(run(cuda::Ntt::Direction::to_values, input) == values);
      values = input;
      twin.interpolate(values, Fr(domain.size()));
      ASSERT_TRUE(run(cuda::Ntt::Direction::to_coefficients, input) == values);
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
    const auto values = lay_out([&](Arena& arena) {
      return cuda::DeviceWitness::take(arena, circuit, circuit.fields.count());
    });
    const auto ntts =
        lay_out([&](Arena& arena) { return cuda::QuotientNtts::take(arena, domain); });
    cuda::upload(transfer(), circuit, rows);
    cuda::send(transfer(), stream(), witness, values);
    cuda::upload(transfer(), ntts);
    const auto a = allocate<Fr>(domain.size());
    const auto b = allocate<Fr>(domain.size());

    cpu::RowValues expected = cpu::evaluate_rows(circuit, witness);
    const auto evaluate_rows = [&](const cuda::RowVectors& vectors) {
      cuda::evaluate_rows(stream(), rows, values, cuda::cut_rows(circuit, SIZE_MAX).front(),
                          vectors);
    };
    evaluate_rows({a, b});
    EXPECT_TRUE(std::ranges::equal(transfer().download(a), expected.a));
    EXPECT_TRUE(std::ranges::equal(transfer().download(b), expected.b));

    cuda::find_quotient(stream(), ntts, evaluate_rows, a, b);
    const std::vector<Fr> h = transfer().download(a);
    const auto bit_reversed = cpu::Quotient(domain)(std::move(expected));
    for (size_t i = 0; i < h.size(); ++i)
      ASSERT_EQ(std::bit_cast<Fr::Limbs>(h[i]),
                bit_reversed[reverse_bits(i, domain.log_size())].limbs());
  }
}

TEST_F(Gpu, NttDerivativeMatchesTheCpuWithOneTwoAndThreePasses) {
  Seeded random;
  for (const unsigned log_size : {1, 5, 9, 10, 13, 19}) {
    const Domain domain = Domain::covering(size_t{1} << log_size);
    const auto ntt_to = [&](cuda::Ntt::Direction direction) {
      const auto ntt = lay_out(
          [&](Arena& arena) { return cuda::Ntt::take(arena, domain, Fr::one(), direction); });
      cuda::upload(transfer(), ntt);
      return ntt;
    };
    std::vector<Fr> values = random.scalars(domain.size());
    const auto data = upload(values);
    cuda::differentiate(stream(), ntt_to(cuda::Ntt::Direction::to_coefficients),
                        ntt_to(cuda::Ntt::Direction::to_values), data);

    const cpu::Ntt twin(domain, Fr::one());
    twin.interpolate(values, Fr(domain.size()) * Fr::power_of_two(32).inverse());
    for (size_t i = 0; i < values.size(); ++i) values[i] *= Fr(reverse_bits(i, log_size));
    twin.evaluate(values);
    ASSERT_TRUE(transfer().download(data) == values) << log_size;
  }
}

TEST_F(Gpu, ADerivedKeysScalarsMatchTheCpusAndOnlyChangedRowsAreListed) {
  for (const size_t rounds : {0, 1, 9}) {
    const Circuit circuit = toy_circuit(rounds);
    const Witness witness = generate_witness(circuit, toy_partition(5, rounds).synthesis);
    const Witness reference = generate_witness(circuit, toy_partition(2, rounds).synthesis);
    const Domain domain = circuit.domain();
    const auto [rows, tables, values, changed] = lay_out([&](Arena& arena) {
      return std::tuple{cuda::DeviceCircuit::take(arena, circuit),
                        cuda::DerivativeTables::take(arena, circuit),
                        cuda::DeviceWitness::take(arena, circuit, circuit.fields.count()),
                        cuda::ChangedRows::take(arena, circuit.row_count)};
    });
    cuda::upload(transfer(), circuit, rows);
    cuda::upload(transfer(), reference, tables);
    cuda::send(transfer(), stream(), witness, values);
    const auto whole = [&](const auto& queue) { queue(cuda::cut_rows(circuit, SIZE_MAX)[0]); };
    const cuda::Derivative derivative{
        stream(), rows, tables, values, whole, allocate<Fr>(domain.size()), changed.set};
    derivative.subtract_reference();
    derivative.differentiate();
    cuda::count_runs(stream(), changed);
    const cuda::ChangedRuns runs(transfer().download(changed.for_each_run), circuit.row_count);
    transfer().upload(runs.ranks(), changed.for_each_run);
    cuda::rank_words(stream(), changed);
    const auto listed = allocate<uint32_t>(runs.ranks().back());
    cuda::list_members(stream(), changed.set, listed);
    const auto scalars = allocate<Fr>(listed.size);
    derivative.find_scalars({0, circuit.row_count}, scalars);

    const auto expected = cpu::Derivative(domain)(cpu::evaluate_rows(circuit, witness),
                                                  cpu::evaluate_rows(circuit, reference));
    const std::vector<uint32_t> rows_listed = transfer().download(listed);
    std::vector<Fr> found(domain.size());
    for (size_t i = 0; const Fr& scalar : transfer().download(scalars))
      found.at(rows_listed[i++]) += Fr(std::bit_cast<Fr::Limbs>(scalar));
    const auto scaled = [&](const Fr& x) { return x * cuda::Derivative::scale(domain); };
    EXPECT_TRUE(std::ranges::equal(found, expected, {}, {}, scaled));
    EXPECT_EQ(listed.size, domain.size() - std::ranges::count(expected, Fr()));
  }
}

// Sums the chunks, each uploaded afresh, for each member of the batch.
template <class Group>
std::vector<Point<Group>> Gpu::run_msm(const cuda::MsmRecipe& recipe, size_t chunk_count,
                                       const auto& upload_chunk) {
  const size_t members = recipe.shape.members;
  const cuda::Msm<Group> msm(
      recipe, lay_out([&](Arena& arena) { return recipe.take_memory(arena); }), members);
  const cuda::PinnedArray<cuda::FoldedBuckets<Group>> sums(members);
  const cuda::StreamPair streams(Urgency::normal);
  msm.clear(streams.main());
  for (size_t i = 0; i < chunk_count; ++i) msm.add(streams, upload_chunk(i));
  msm.fold(streams.main(), [&](size_t member) -> auto& { return sums[member]; });
  streams.main().wait();
  free_all();
  std::vector<Point<Group>> results(members);
  for (size_t i = 0; i < members; ++i) results[i] = msm.combine(recipe, sums[i]);
  return results;
}

template <class Group>
void Gpu::check_msm(const cuda::MsmRecipe& recipe) {
  const size_t count = recipe.shape.terms;
  const auto chunks = cuda::ranges_of(count, std::max<size_t>(recipe.shape.chunk_terms, 1));
  for (auto& example : msm_cases<Group>(count)) {
    SCOPED_TRACE(
        fmt::format("{}, {} terms in {} windows", example.name, count, recipe.windows.count));
    // The bases go in backwards, and one scalar in eleven has none.
    const auto sum = run_msm<Group>(recipe, chunks.size(), [&](size_t chunk) {
      std::vector<Affine<Group>> bases;
      std::vector<Fr> integers;
      std::vector<uint32_t> positions;
      for (size_t i = chunks[chunk].first; i < chunks[chunk].end(); ++i) {
        bases.push_back(example.bases[i]);
        integers.push_back(std::bit_cast<Fr>(example.scalars[i].limbs()));
        positions.push_back(i % 11 == 10 ? cuda::kNoBase : chunks[chunk].end() - 1 - i);
        if (i % 11 == 10) example.scalars[i] = Fr();
      }
      std::ranges::reverse(bases);
      return cuda::MsmChunk<Group>{upload(bases), {{upload(integers), upload(positions)}}};
    });
    EXPECT_TRUE(sum[0] == example.answer());
  }
}

// Few threads, so that small lists are long enough for affine additions.
constexpr cuda::Tuning kXyzz{.resident_threads = 512};
constexpr cuda::Tuning kAffine{.resident_threads = kIsEmulated ? 6 : 384,
                               .additions = cuda::Additions::affine};
constexpr cuda::Tuning kMixed{.resident_threads = kAffine.resident_threads,
                              .additions = cuda::Additions::mixed};

template <class Group>
cuda::MsmRecipe recipe_for(const cuda::Tuning& tuning, size_t terms, size_t memory = kGiB,
                           size_t chunks = 1, size_t bits = 0, size_t members = 1) {
  return cuda::MsmRecipe::choose(
             tuning,
             {sizeof(typename Group::Field), terms, divide_up(terms, chunks), bits, 0, members},
             memory)
      .value();
}

// It gives each stream one list, as long as can be.
template <class Group>
cuda::MsmRecipe recipe_with_long_lists(const cuda::Tuning& tuning, size_t terms) {
  cuda::MsmRecipe recipe = recipe_for<Group>(tuning, terms);
  recipe.windows = {cuda::MsmRecipe::kMostWindows};
  recipe.entries = terms * recipe.windows.count;
  recipe.halves_digits = false;
  return recipe;
}

TEST_F(Gpu, MsmMatchesItsClosedForm) {
  for (const size_t count : {0, 1, 97}) {
    check_msm<G1>(recipe_for<G1>(kXyzz, count));
    check_msm<G2>(recipe_for<G2>(kXyzz, count));
  }
  if (kIsEmulated) return;
  check_msm<G1>(recipe_for<G1>(cuda::tuning_of_device(0), 300'007));
  check_msm<G2>(recipe_for<G2>(cuda::tuning_of_device(0), 50'021));
}

TEST_F(Gpu, MsmMatchesWithAffineAndMixedAdditions) {
  const auto check = [&]<class Group>(Group, const cuda::Tuning& tuning, size_t count) {
    const cuda::MsmRecipe recipe = recipe_with_long_lists<Group>(tuning, count);
    ASSERT_TRUE(recipe.adds_affinely(recipe.entries / 2, recipe.bucket_count() / 2));
    check_msm<Group>(recipe);
  };
  check(G1(), kAffine, kIsEmulated ? 1'009 : 100'003);
  check(G1(), kMixed, kIsEmulated ? 701 : 50'021);
  if (!kIsEmulated) check(G2(), kAffine, 30'011);
}

TEST_F(Gpu, MsmMatchesWhenFullAndRaggedTeamsShareTheirInversions) {
  // Teams are drawn from runs of 1,024 threads, or of 32 in the emulator.
  constexpr uint32_t kThreads = kIsEmulated ? 2 * 32 + 6 : 2 * 1024 + 202;
  const auto check = [&]<class Group>(Group, uint32_t lanes, size_t count) {
    const cuda::Tuning tuning{.resident_threads = kThreads * lanes,
                              .additions = cuda::Additions::affine,
                              .treats_every_list_as_long = true};
    const cuda::MsmRecipe recipe = recipe_with_long_lists<Group>(tuning, count);
    ASSERT_EQ(recipe.affine_slices(recipe.entries / 2).threads, kThreads);
    check_msm<Group>(recipe);
  };
  check(G1(), 1, kIsEmulated ? 151 : 5'003);
  if (!kIsEmulated) check(G2(), 2, 5'003);
}

TEST_F(Gpu, MsmMatchesWithItsDigitsHalved) {
  // With 28 windows some are wider than the rest, and the rows do not halve evenly with 32.
  const auto check = [&]<class Group>(Group, size_t count, unsigned windows, size_t chunks) {
    cuda::MsmRecipe recipe = recipe_for<Group>(kAffine, count, kGiB, chunks);
    recipe.windows = {windows};
    recipe.entries = 2 * (count + recipe.windows.first_bucket(windows)) * windows;
    recipe.halves_digits = true;
    check_msm<Group>(recipe);
  };
  check(G1(), kIsEmulated ? 151 : 100'003, 28, 1);
  check(G1(), kIsEmulated ? 53 : 10'007, 32, 2);
  if (!kIsEmulated) check(G2(), 30'011, 18, 1);
}

TEST_F(Gpu, APassMayTakeTheWindowsOfSeveralMembers) {
  const size_t count = kIsEmulated ? 61 : 5'003;
  const auto examples = msm_cases<G1>(count);
  Seeded random;
  for (const bool halves_digits : {false, true}) {
    cuda::MsmRecipe recipe = recipe_for<G1>(kAffine, count, kGiB, 1, 0, 3);
    recipe.windows = {28};
    recipe.entries = 8 * (count + 512) * recipe.windows.count;
    recipe.halves_digits = halves_digits;
    ASSERT_EQ(recipe.pass_size(count, 3).windows, 42);

    auto example = examples.front();
    std::vector<Point<G1>> answers;
    const auto sums = run_msm<G1>(recipe, 1, [&](size_t /*chunk*/) {
      cuda::MsmChunk<G1> chunk{upload(example.bases)};
      while (answers.size() < 3) {
        example.scalars = random.scalars(count);
        answers.push_back(example.answer());
        chunk.terms.push_back({upload(example.scalars)});
        cuda::convert_to_integers(stream(), chunk.terms.back().scalars);
      }
      stream().wait();
      return chunk;
    });
    EXPECT_TRUE(sums == answers);
  }
}

TEST_F(Gpu, TheTrialTimesEveryKindOfAdditionInEveryRound) {
  const cuda::AdditionsTrial trial{kIsEmulated ? 16 : 1024, 8 * kMiB};
  const cuda::AdditionTimes times = trial.run(cuda::tuning_of_device(0));
  EXPECT_EQ(times.expected, cuda::tuning_of_device(0).additions);
  for (const cuda::Additions additions : cuda::kAllAdditions)
    EXPECT_GT(times.quickest(additions), 0);
}

TEST_F(Gpu, MsmRunsInChunksAndPassesWithinLittleMemory) {
  const size_t count = kIsEmulated ? 701 : 40'009;
  for (const size_t chunks : {1, 3}) {
    cuda::MsmRecipe recipe = recipe_for<G1>(kXyzz, count, kGiB, chunks);
    recipe.entries = count * 3 / 4;  // Less than a window of one chunk, or two windows of three.
    check_msm<G1>(recipe);
  }
  if (!kIsEmulated) check_msm<G2>(recipe_for<G2>(kAffine, count, 8 * kMiB, 3));
}

template <class Group>
void Gpu::check_masked_sum(const cuda::MsmRecipe& recipe) {
  const size_t count = recipe.shape.chunk_bits;
  Seeded random;
  // Two variables in three have a base.
  Bitmap with_bases(count * 3 / 2 + 2);
  for (size_t base = 0; base < count; ++base) with_bases.set(base * 3 / 2 + 1);
  const IndexSet set(with_bases);

  for (auto& example : msm_cases<Group>(count)) {
    // None, all or a random half of the bits are set. All but the first member have a random half.
    std::vector<Bitmap> bits(recipe.shape.members, Bitmap(with_bases.size()));
    std::vector<Point<Group>> answers;
    for (Bitmap& of_member : bits) {
      const bool is_random = example.name == "random" || !answers.empty();
      for (size_t variable = 0; variable < with_bases.size(); ++variable) {
        const bool is_set = is_random ? random.integer() % 2 == 0 : example.name != "zero scalars";
        if (is_set) of_member.set(variable);
        if (set.contains(variable))
          example.scalars[set.rank(variable)] = Fr(static_cast<uint64_t>(is_set));
      }
      answers.push_back(example.answer());
    }
    const auto sums = run_msm<Group>(recipe, 1, [&](size_t /*chunk*/) {
      cuda::MsmChunk<Group> chunk{
          upload(example.bases), {}, {{}, {upload(set.words()), upload(set.word_ranks())}}};
      for (const Bitmap& of_member : bits)
        chunk.bit_terms.bits.push_back(upload(of_member.words()));
      return chunk;
    });
    EXPECT_TRUE(sums == answers) << example.name << ", " << count;
  }
}

TEST_F(Gpu, MaskedSumsThatShareTheirAdditionsMatchTheirClosedForms) {
  for (const size_t members : {2, 10, 19})
    check_masked_sum<G1>(recipe_for<G1>(kXyzz, 0, kGiB, 1, 301, members));
  const cuda::MsmRecipe affine =
      recipe_for<G2>(kAffine, 0, kGiB, 1, kIsEmulated ? 1'009 : 200'003, 3);
  EXPECT_TRUE(affine.adds_affinely(affine.entries, 7));
  check_masked_sum<G2>(affine);
}

TEST_F(Gpu, MaskedSumMatchesItsClosedForm) {
  for (const size_t count : {0, 1, 65, 3'001}) {
    check_masked_sum<G1>(recipe_for<G1>(kXyzz, 0, kGiB, 1, count));
    check_masked_sum<G2>(recipe_for<G2>(kXyzz, 0, kGiB, 1, count));
  }
  const cuda::MsmRecipe in_passes = recipe_for<G1>(kXyzz, 0, 400 * kKiB, 1, 9'001);
  EXPECT_LT(in_passes.entries, 9'001);
  check_masked_sum<G1>(in_passes);

  const cuda::MsmRecipe affine = recipe_for<G2>(kAffine, 0, kGiB, 1, kIsEmulated ? 1'009 : 200'003);
  EXPECT_TRUE(affine.adds_affinely(affine.entries, 1));
  check_masked_sum<G2>(affine);
}

}  // namespace
}  // namespace grotto::test

#include <numeric>

#include "backend/plan/plan_choice.h"
#include "engine/keys/key_pools.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/reference_witness.h"
#include "support/helpers.h"
#include "support/seeded.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

using cuda::MemoryPlan;
using cuda::MsmRecipe;
using cuda::Tuning;

TEST(MsmRecipe, CoversEveryBitAndFitsItsMemoryAndItsArrays) {
  Seeded random;
  for (int i = 0; i < 300; ++i) {
    const size_t terms = random.integer() % (size_t{1} << i % 29);
    const size_t memory = (4 * kMiB) << random.integer() % 13;
    const size_t members = memory < 256 * kMiB ? 1 : 1 + random.integer() % 20;
    Tuning tuning = Tuning::of({90, static_cast<unsigned>(1 + random.integer() % 200)});
    tuning.additions = cuda::kAllAdditions.at(random.integer() % 3);
    const auto plan = MsmRecipe::choose(
        tuning, {i % 3 == 0 ? 96U : 48U, terms, terms / (1 + i % 5), terms / 2, 0, members},
        memory);
    ASSERT_TRUE(plan);
    EXPECT_EQ(plan->windows.first_bit(plan->windows.count), 256);
    EXPECT_LE(plan->bucket_count() >> plan->log_row_size(), MsmRecipe::kMostRows);
    EXPECT_LE(plan->memory_size(), memory);
    // A derived key's chunk may have any number of terms, whatever was planned for.
    const cuda::PassSize pass =
        plan->pass_size(random.integer() % (2 * terms + 1), 1 + random.integer() % members);
    EXPECT_LE(pass.terms * pass.windows, plan->entries);

    const size_t count = 1 + random.integer() % plan->entries;
    EXPECT_LE(divide_up(count, plan->slice_length(count)), plan->most_spills());
    const size_t buckets = i % 4 == 0 ? plan->pattern_bucket_count(std::min<size_t>(members, 16))
                                      : plan->windows.first_bucket(pass.windows);
    if (plan->halves_digits || plan->adds_affinely(count, buckets)) {
      const cuda::AffineSlices slices = plan->affine_slices(count);
      EXPECT_LE(slices.count, plan->most_affine_slices(plan->entries));
      EXPECT_LE(slices.threads, plan->most_affine_threads());
      EXPECT_LE(slices.count + buckets, plan->most_affine_sums());
      EXPECT_LE(size_t{slices.length} * slices.count, plan->list_capacity());
      EXPECT_TRUE(!plan->halves_digits || 2 * (slices.count + buckets) <= plan->entries);
    }
  }
  EXPECT_FALSE(MsmRecipe::choose(Tuning::of({90, 132}), {48, 1000, 1000}, kKiB));
}

TEST(MsmRecipe, AddsInAffineCoordinatesOnlyWhereMemoryIsFast) {
  for (const unsigned architecture : {75, 80, 86, 89, 90, 100, 120}) {
    const auto plan =
        MsmRecipe::choose(Tuning::of({architecture, 100}), {48, 1 << 27, 1 << 27}, 20 * kGiB);
    EXPECT_EQ(plan && plan->adds_affinely(plan->entries, 1 << 21),
              architecture % 10 == 0 && architecture != 120);
  }
}

// On a busy card, each of the many kernels of affine additions would wait for a sealing one.
TEST(MsmRecipe, AWinningPostsSumsInG1TakeNoAffineAdditionsOnALargeCard) {
  for (const size_t terms : {370'000, 1 << 19}) {
    const MsmRecipe recipe =
        MsmRecipe::choose(Tuning::of({90, 132}), {48, terms, terms}, kGiB).value();
    const cuda::PassSize pass = recipe.pass_size(terms, 1);
    EXPECT_FALSE(recipe.halves_digits);
    EXPECT_FALSE(
        recipe.adds_affinely(pass.terms * pass.windows, recipe.windows.first_bucket(pass.windows)));
  }
}

TEST(MsmRecipe, HalvesDigitsWhereABucketWouldBeMetOnlyOnce) {
  const auto halves = [](size_t chunks) {
    const size_t terms = size_t{1} << 26;
    return MsmRecipe::choose(Tuning::of({90, 132}), {48, terms, terms / chunks}, 20 * kGiB)
        .value()
        .halves_digits;
  };
  EXPECT_TRUE(halves(1));
  EXPECT_FALSE(halves(256));
}

TEST(AdditionTimes, AClearAndSteadyWinnerReplacesTheExpectedKind) {
  using enum cuda::Additions;
  cuda::AdditionTimes times{xyzz, {{{10, 10, 10, 10, 10}, {8, 8, 30, 8, 8}, {9, 9, 9, 9, 9}}}};
  EXPECT_EQ(times.best(), mixed);
  times.seconds[1].fill(0.0098);
  times.seconds[0].fill(0.01);
  EXPECT_EQ(times.describe(),
            "xyzz additions are best; a trial MSM took 10.0 ms with xyzz, 9.8 ms with mixed, "
            "9000.0 ms with affine");
}

// The neighbour halves the card's speed for one stretch of the trial, which may start and end
// anywhere.
TEST(AdditionTimes, ABusyNeighbourNeverMakesASlowerKindWin) {
  constexpr std::array kAlone{13.0, 11.0, 10.0};
  constexpr size_t kRuns = cuda::AdditionTimes::kRounds * kAlone.size();
  for (const cuda::Additions expected : cuda::kAllAdditions) {
    for (size_t stretch = 0; stretch < (kRuns + 1) * (kRuns + 1); ++stretch) {
      cuda::AdditionTimes times{expected};
      for (size_t run = 0; run < kRuns; ++run) {
        const bool is_shared = run >= stretch / (kRuns + 1) && run < stretch % (kRuns + 1);
        times.seconds.at(run % 3).at(run / 3) = kAlone.at(run % 3) * (is_shared ? 2 : 1);
      }
      EXPECT_LE(kAlone.at(static_cast<size_t>(times.best())),
                kAlone.at(static_cast<size_t>(expected)));
    }
  }
}

TEST(RowBands, HoldEveryFieldValueThatTheirRowsRead) {
  const Circuit circuit = toy_circuit(7);
  for (const size_t most : {1, 500, 1'000'000}) {
    const auto bands = cuda::cut_rows(circuit, most);
    EXPECT_EQ(bands.size() == 1, most > circuit.fields.count());
    EXPECT_EQ(bands.back().rows.end(), circuit.domain().size());
    auto band = bands.begin();
    for (const Placement& placement : circuit.placements) {
      while (band->rows.end() <= placement.first_row) ++band;
      for (const Term& term : circuit.blocks[placement.block].terms) {
        const uint32_t variable = circuit.variable(placement, term);
        if (variable < circuit.input_count || !circuit.fields.contains(variable)) continue;
        ASSERT_TRUE(band->fields.contains({circuit.fields.rank(variable), 1}));
      }
    }
  }
}

TEST(ChangedRuns, NameEveryChangedRowOnceAndNoIdleRun) {
  using cuda::ChangedRuns;
  Seeded random;
  for (int i = 0; i < 200; ++i) {
    const uint32_t rows = 1 + random.integer() % (size_t{2} << i % 21);
    const size_t length = ChangedRuns::run_length(rows);
    std::vector<uint32_t> counts;
    size_t rows_in_used_runs = 0;
    for (const cuda::IndexRange run : cuda::ranges_of(rows, length)) {
      counts.push_back(i % 3 == 0 ? run.count
                                  : random.integer() % 2 * (random.integer() % (run.count + 1)));
      rows_in_used_runs += counts.back() > 0 ? run.count : 0;
    }
    const ChangedRuns runs(counts, rows);
    const size_t room = ChangedRuns::fewest_scalars(rows);
    const auto rounds = runs.rounds(room);
    ASSERT_LE(rounds.size(), ChangedRuns::kMostRounds);
    uint32_t next = 0;
    size_t scalars = 0;
    size_t rows_moved = 0;
    for (const cuda::IndexRange round : rounds) {
      EXPECT_EQ(std::exchange(next, round.end()), round.first);
      EXPECT_LE(runs.ranks_of(round).count, room);
      for (const cuda::IndexRange used : runs.used_within(round)) {
        scalars += runs.ranks_of(used).count;
        rows_moved += used.count;
      }
    }
    EXPECT_EQ(next, rows);
    EXPECT_EQ(scalars, std::reduce(counts.begin(), counts.end(), size_t{0}));
    EXPECT_EQ(rows_moved, rows_in_used_runs);
  }
  EXPECT_THAT(error_of([] { ChangedRuns(std::array{64U, 37U}, 100); }), HasSubstr("miscounted"));
}

struct Card {
  double gibibytes;
  unsigned architecture;
  unsigned multiprocessors;
};

constexpr std::array<Card, 9> kCards{{{7.6, 86, 46},
                                      {9.5, 90, 132},
                                      {9.77, 86, 68},
                                      {15, 90, 132},
                                      {15.5, 120, 70},
                                      {23, 89, 128},
                                      {47.4, 86, 84},
                                      {79, 90, 132},
                                      {139, 90, 132}}};

void expect_whole_chunks(const MemoryPlan& plan) {
  for (const cuda::SectionPlan& section : plan.sections) {
    uint32_t next = 0;
    const uint64_t buffer_size =
        section.variables && plan.carousel ? plan.carousel->buffer_size : plan.buffer_size;
    EXPECT_TRUE(std::ranges::is_permutation(section.chunks, section.interleaved_chunks(), {},
                                            &cuda::Chunk::bases, &cuda::Chunk::bases));
    for (const cuda::Chunk& chunk : section.chunks) {
      EXPECT_EQ(std::exchange(next, chunk.bases.end()), chunk.bases.first);
      EXPECT_TRUE(chunk.bases.end() <= section.resident_count ||
                  chunk.bases.count * section.point_size() <= buffer_size);
    }
    EXPECT_EQ(next, section.base_count);
  }
}

void expect_a_plan_for(const Card& card, const KeyShape& shape, ProofKind kind) {
  const Tuning tuning = Tuning::of({card.architecture, card.multiprocessors});
  const EngineSettings settings{.host_budget = (card.architecture == 90 ? 52 : 16) * kGiB};
  const DeviceInfo device{.total_bytes = static_cast<uint64_t>(card.gibibytes * kGiB),
                          .context_bytes = tuning.context_bytes};
  const KeyPools pools = KeyPools::of({device}, settings).front();
  const MemoryPlan plan = cuda::choose_plan(shape, tuning, pools.room_for(kind, settings));

  const bool is_winning = kind == ProofKind::winning;
  const bool is_small = is_winning || (kind == ProofKind::snap && shape.form() == KeyForm::derived);
  EXPECT_EQ(fits(plan.footprint, pools.capacity_for(kind)), is_small || card.gibibytes > 9);
  expect_whole_chunks(plan);
  if (is_winning || card.gibibytes > 64) {
    EXPECT_EQ(plan.footprint.streamed_bytes, 0);
  }
  if (has_derived_key(kind)) {
    EXPECT_EQ(plan.batch, kind == ProofKind::porep ? 10 : 16);
    EXPECT_LE(9 * plan.sections[0].streamed_bytes() + plan.footprint.streamed_bytes,
              165'000'000'000);
  }
}

TEST(MemoryPlan, Fits32GibKeysOfBothFormsToCardsFrom10To141Gb) {
  for (const ProofKind kind : kProofKinds) {
    const CircuitId id{kind, SectorSize::of_height(30)};
    const Circuit circuit = compile_circuit(id);
    for (const KeyForm form : {KeyForm::plain, KeyForm::derived}) {
      if (form == KeyForm::derived && !has_derived_key(kind)) continue;
      const KeyShape shape = KeyShape::of(circuit, form);
      for (const Card& card : kCards) {
        SCOPED_TRACE(fmt::format("{} {} in {} GiB", form_name(form), id.name(), card.gibibytes));
        expect_a_plan_for(card, shape, kind);
      }
    }
  }
}

class PlanForPorep : public testing::Test {
 protected:
  // On an H100 with so much memory free.
  std::pair<MemoryPlan, cuda::Forecast> choose(const KeyShape& shape, double gibibytes,
                                               uint64_t host, cuda::Rates rates) const {
    const Tuning tuning = Tuning::of({90, 132, 1980});
    const EngineSettings settings{.host_budget = host * kGiB, .takes_uploads = true};
    const DeviceInfo device{.total_bytes = static_cast<uint64_t>(gibibytes * kGiB),
                            .context_bytes = tuning.context_bytes};
    const Room room = KeyPools::of({device}, settings).front().room_for(ProofKind::porep, settings);
    const MemoryPlan plan = cuda::choose_plan(shape, tuning, room, 0, [&] { return rates; });
    return {plan, cuda::Forecast::of(plan, shape, room, rates, cuda::kEmptySector)};
  }

  Circuit circuit = compile_circuit(CircuitId::parse("porep-32g"));
  KeyShape plain = KeyShape::of(circuit, KeyForm::plain);
  KeyShape derived = KeyShape::of(circuit, KeyForm::derived);
};

TEST_F(PlanForPorep, MovesLittleOnASmallHostAndSharesWhatItReads) {
  for (const auto& [gibibytes, most_bytes] : {std::pair(23.0, 35e9), {15, 90e9}, {9.5, 140e9}}) {
    SCOPED_TRACE(gibibytes);
    const auto [plan, forecast] = choose(derived, gibibytes, 16, {.bus = 53e9, .disk = 1.25e9});
    EXPECT_TRUE(plan.carousel);
    EXPECT_LE(forecast.bus_bytes, most_bytes);
    EXPECT_LT(2 * forecast.sustained, forecast.alone);
  }
}

// Beside a copy of the quotient's section, a budget of 16 GiB holds the witnesses of three jobs.
TEST_F(PlanForPorep, SharesAReadingOnlyAmongTheJobsThatFitBesideTheCopy) {
  const cuda::Rates slow_disk{.bus = 53e9, .disk = 0.5e9};
  const cuda::Forecast tight = choose(derived, 9.5, 16, slow_disk).second;
  EXPECT_NEAR(tight.alone / tight.sustained, 3, 0.3);
  EXPECT_LT(choose(derived, 9.5, 20, slow_disk).second.sustained, 0.6 * tight.sustained);
}

TEST_F(PlanForPorep, KeepsMoreOnTheCardWhereTheBusIsSlowAndNamesTheLimit) {
  using enum cuda::Forecast::Limit;
  const auto [fast, on_fast_bus] = choose(plain, 15, 52, {.bus = 53e9});
  const auto [slow, on_slow_bus] = choose(plain, 15, 52, {.bus = 6e9});
  EXPECT_LT(slow.footprint.streamed_bytes, fast.footprint.streamed_bytes);
  EXPECT_EQ(on_fast_bus.limit, gpu);
  EXPECT_EQ(on_slow_bus.limit, bus);
  EXPECT_EQ(choose(derived, 23, 16, {.disk = 0.15e9}).second.limit, disk);
}

}  // namespace
}  // namespace grotto::test

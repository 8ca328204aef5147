#include "sectors/readers.h"

#include <future>
#include <random>
#include <thread>

#include "support/helpers.h"

namespace grotto::test {
namespace {

using namespace std::chrono_literals;
using sectors::Alternatives;
using sectors::Patience;
using sectors::Read;
using sectors::ReadResult;
using sectors::ReadWatch;

// What a store does with one try.
enum class Act : uint8_t { answer, hang, be_slow, be_busy, lack_it, refuse_us, exhaust_us };

// Its hanging reads return when the test ends.
class Readers : public testing::Test {
 protected:
  static constexpr Clock::duration kLimit = 50ms;

  ~Readers() override { release_.set_value(); }

  // For a test in which every read is settled without the time running out.
  static Patience endless() {
    Patience patience = Patience::of_check(kLimit);
    patience.budget = patience.grace = 1min;
    return patience;
  }

  // Long enough that even a busy machine runs a read that answers.
  static Patience brief() { return Patience::of_window_post(250ms); }

  // Successive tries meet these acts, and the last one from then on.
  Read scripted(const std::string& source, const std::vector<Act>& acts) {
    const auto tries = std::make_shared<std::atomic<size_t>>();
    return {source, "a sector",
            [this, source, acts, tries](ReadWatch& watch) {
              const size_t earlier = (*tries)++;
              ++tries_;
              if (earlier == 0) ++reads_tried_;
              watch.waiting_for(source);
              perform(acts[std::min(earlier, acts.size() - 1)]);
              return source;
            },
            source};
  }

  std::vector<Alternatives> many(size_t count, const std::string& source,
                                 const std::vector<Act>& acts) {
    std::vector<Alternatives> wanted(count);
    for (Alternatives& ways : wanted) ways = {scripted(source, acts)};
    return wanted;
  }

  ReadResult result_of(const Alternatives& ways, const Patience& patience = endless()) {
    return readers_.run({ways}, patience)[0];
  }

  void perform(Act act) {
    if (act == Act::hang) {
      has_hung_ = true;
      released_.wait();
    }
    if (act == Act::be_slow) std::this_thread::sleep_for(3 * kLimit);
    if (act == Act::be_busy) throw Error(Cause::host, "busy");
    if (act == Act::lack_it) throw bad_input("missing");
    if (act == Act::refuse_us) throw Error(Cause::unsupported, "refused");
    if (act == Act::exhaust_us) throw std::bad_alloc();
  }

  std::promise<void> release_;
  std::shared_future<void> released_ = release_.get_future();
  std::atomic<bool> has_hung_ = false;
  std::atomic<size_t> tries_ = 0;
  std::atomic<size_t> reads_tried_ = 0;
  sectors::Readers readers_{kLimit};
};

bool is_sound(const ReadResult& result) { return !result.fault; }

TEST_F(Readers, AFaultThatPassesCostsNoSector) {
  using enum Act;
  for (const Act fault : {hang, be_busy, lack_it, refuse_us, exhaust_us})
    EXPECT_EQ(result_of({scripted("store", {fault, fault, answer})}).value, "store");
  std::vector<Act> outage(20, be_busy);
  outage.push_back(answer);
  const ReadResult result = result_of({scripted("store", outage)});
  EXPECT_EQ(result.value, "store");
  EXPECT_EQ(result.setback, "busy");
}

TEST_F(Readers, AnAnswerThatComesAfterTheLimitStillCounts) {
  EXPECT_EQ(result_of({scripted("store", {Act::be_slow})}).value, "store");
}

TEST_F(Readers, EvidenceFromEverySourceNeedsNoWaiting) {
  const Clock::time_point start = Clock::now();
  const ReadResult result =
      result_of({scripted("one", {Act::lack_it}), scripted("other", {Act::lack_it})});
  EXPECT_EQ(result.fault, "missing; missing");
  EXPECT_FALSE(result.is_our_trouble);
  EXPECT_LT(Clock::now() - start, endless().budget);
}

TEST_F(Readers, ARefusalIsOurTroubleUnlessTheCopyIsReachedAnotherWay) {
  Read refused = scripted("stale", {Act::refuse_us});
  EXPECT_EQ(result_of({refused, scripted("good", {Act::answer})}).value, "good");
  EXPECT_TRUE(result_of({refused, scripted("other", {Act::lack_it})}).is_our_trouble);
  refused.copy = "same";
  const ReadResult damaged = result_of({refused, scripted("same", {Act::lack_it})});
  EXPECT_EQ(damaged.fault, "refused; missing");
  EXPECT_FALSE(damaged.is_our_trouble);
  EXPECT_TRUE(
      result_of({scripted("store", {Act::exhaust_us})}, Patience::of_one_try(1min)).is_our_trouble);
}

TEST_F(Readers, TheNextCopyIsStartedOnlyWhenTheFirstIsSlow) {
  Patience patience = Patience::of_winning_post(1min);
  patience.slow_after = 1min;
  EXPECT_EQ(
      result_of({scripted("first", {Act::be_slow}), scripted("second", {Act::answer})}, patience)
          .value,
      "first");
  EXPECT_EQ(tries_, 1);

  patience.slow_after = kLimit;
  const Clock::time_point start = Clock::now();
  EXPECT_EQ(result_of({scripted("first", {Act::hang}), scripted("second", {Act::answer})}, patience)
                .value,
            "second");
  EXPECT_LT(Clock::now() - start, patience.limit / 2);
}

TEST_F(Readers, ADeadDiskHoldsUpNoOtherCopy) {
  std::vector<Alternatives> wanted = many(500, "dead", {Act::hang});
  for (Alternatives& ways : wanted) ways.push_back(scripted("alive", {Act::answer}));
  Patience patience = Patience::of_window_post(1min);
  patience.slow_after = kLimit;
  EXPECT_TRUE(std::ranges::all_of(readers_.run(std::move(wanted), patience), is_sound));
  EXPECT_LE(tries_, 500 + sectors::Readers::kAtOncePerSource);
}

TEST_F(Readers, EverySectorOfADeadDiskIsTriedAndALaterCallTriesAgain) {
  constexpr size_t kCount = 400;
  for (const ReadResult& result : readers_.run(many(kCount, "disk", {Act::hang}), brief())) {
    EXPECT_THAT(result.fault.value_or(""), HasSubstr("no answer within 0.25 s"));
    EXPECT_FALSE(result.is_our_trouble);
  }
  EXPECT_EQ(reads_tried_, kCount);
  EXPECT_LE(tries_, 2 * kCount);
  EXPECT_FALSE(readers_.is_idle());
  EXPECT_TRUE(
      std::ranges::all_of(readers_.run(many(kCount, "disk", {Act::answer}), brief()), is_sound));
}

TEST_F(Readers, ADeadDiskCostsAFurtherPartitionLessTimeUntilItAnswers) {
  EXPECT_TRUE(result_of({scripted("disk", {Act::hang})}, Patience::of_window_post(kLimit)).fault);
  const Clock::time_point start = Clock::now();
  EXPECT_TRUE(result_of({scripted("disk", {Act::hang})}).fault);
  EXPECT_LT(Clock::now() - start, endless().budget / 2);

  EXPECT_EQ(result_of({scripted("disk", {Act::answer})}, brief()).value, "disk");
  using enum Act;
  EXPECT_EQ(result_of({scripted("disk", {hang, hang, hang, hang, answer})}).value, "disk");
}

TEST_F(Readers, AStoreThatKeepsAnsweringIsGivenMoreThanTheBudget) {
  std::mutex disk;
  const auto take_turn = [&](ReadWatch&) {
    const std::scoped_lock lock(disk);
    std::this_thread::sleep_for(5ms);
    return "";
  };
  Patience patience = endless();
  patience.budget = 2 * kLimit;
  patience.repeat_after = 1min;
  const auto results =
      readers_.run(std::vector(60, Alternatives{{"disk", "a sector", take_turn}}), patience);
  EXPECT_TRUE(std::ranges::all_of(results, is_sound));
  while (!readers_.is_idle()) std::this_thread::sleep_for(1ms);
}

TEST_F(Readers, ComputingHasNoTimeLimit) {
  const auto slow = [&](ReadWatch& watch) {
    watch.compute([&] { std::this_thread::sleep_for(brief().limit * 1.5); });
    return "done";
  };
  EXPECT_EQ(result_of({{"store", "slow", slow}}, Patience::of_winning_post(brief().limit)).value,
            "done");
}

TEST_F(Readers, ACallerCanLeaveWhileItsReadsHang) {
  const auto leave = [&](uint64_t, uint64_t) {
    if (has_hung_) throw Error(Cause::host, "gone");
  };
  EXPECT_EQ(error_of([&] { readers_.run(many(1, "store", {Act::hang}), endless(), leave); }),
            "gone");
  EXPECT_FALSE(readers_.is_idle());
}

TEST(ReadPatience, LeavesAMinerTimeForMoreRoundsWhateverTheLimit) {
  EXPECT_EQ(Patience::of_window_post(sectors::Readers::kDefaultLimit).budget, 3min);
  EXPECT_EQ(Patience::of_window_post(4min).budget, 5min);
  EXPECT_EQ(Patience::of_window_post(4min).longest, 10min);
  EXPECT_EQ(Patience::of_winning_post(4min).slow_after, 1s);
}

class RandomStoreFaults : public Readers, public testing::WithParamInterface<unsigned> {
 protected:
  // Up to two faults that pass, and then `lasting`.
  std::vector<Act> script_ending_in(Act lasting) {
    using enum Act;
    constexpr std::array kPassing{hang, be_busy, lack_it, refuse_us, exhaust_us};
    std::vector<Act> acts;
    while (acts.size() < 2 && random_() % 3 == 0)
      acts.push_back(kPassing[random_() % kPassing.size()]);
    acts.push_back(lasting);
    return acts;
  }

  std::mt19937 random_{GetParam()};
};

TEST_P(RandomStoreFaults, CostNoSoundSectorAndEndWithinTheBudget) {
  using enum Act;
  constexpr std::array kLasting{answer, answer, answer, be_slow, hang, be_busy, lack_it};
  std::vector<Alternatives> wanted(300);
  std::vector<bool> has_sound_copy(wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    for (size_t disk = random_() % 4, copies = 1 + random_() % 3; copies > 0; --copies, ++disk) {
      const Act lasting = disk == 0 ? hang : kLasting[random_() % kLasting.size()];
      wanted[i].push_back(scripted(fmt::format("disk {}", disk),
                                   disk == 0 ? std::vector{hang} : script_ending_in(lasting)));
      if (lasting == answer || lasting == be_slow) has_sound_copy[i] = true;
    }
  }

  const Clock::time_point start = Clock::now();
  const std::vector<ReadResult> results = readers_.run(std::move(wanted), brief());
  EXPECT_LT(Clock::now() - start, brief().longest);
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_EQ(is_sound(results[i]), has_sound_copy[i])
        << i << ": " << results[i].fault.value_or("");
  }
}

INSTANTIATE_TEST_SUITE_P(Seeded, RandomStoreFaults, testing::Range(1U, 4U));

}  // namespace
}  // namespace grotto::test

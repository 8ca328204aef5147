#include "sectors/readers.h"

#include <future>
#include <thread>

#include "support/helpers.h"

namespace grotto::test {
namespace {

using sectors::Read;
using sectors::ReadResult;
using sectors::ReadWatch;

// Its hanging reads return when the test ends. The other reads have no time limit, however slowly
// the test runs, once they have started.
class Readers : public testing::Test {
 protected:
  ~Readers() override { release_.set_value(); }

  Read hanging(const std::string& source, size_t number) {
    return {source, std::to_string(number), [this, number](ReadWatch& watch) {
              watch.waiting_for(fmt::format("file {}", number));
              ++hung_;
              released_.wait();
              return "late";
            }};
  }

  static Read answering(const std::string& source, size_t number) {
    return {source, std::to_string(number),
            [number](ReadWatch&) { return std::to_string(number); }};
  }

  std::promise<void> release_;
  std::shared_future<void> released_ = release_.get_future();
  std::atomic<size_t> hung_ = 0;
  sectors::Readers readers_{std::chrono::seconds(1)};
};

TEST_F(Readers, AHungSourceIsGivenUpWhileTheOthersAnswer) {
  constexpr size_t kEach = 1000;
  std::vector<Read> reads;
  for (size_t i = 0; i < kEach; ++i) {
    reads.push_back(hanging("dead", i));
    reads.push_back(answering("alive", i));
  }
  const std::vector<ReadResult> results = readers_.run(std::move(reads));
  for (size_t i = 0; i < kEach; ++i) {
    EXPECT_TRUE(results[2 * i].fault);
    EXPECT_EQ(results[2 * i + 1].value, std::to_string(i));
  }
  EXPECT_EQ(results[0].fault, "file 0: no answer within 1 s");
  EXPECT_EQ(results[2 * kEach - 2].fault, "dead has stopped answering");
  EXPECT_LT(hung_, sectors::Readers::kMostUnanswered + sectors::Readers::kAtOncePerSource);
  EXPECT_FALSE(readers_.is_idle());

  const size_t hung_before = hung_;
  EXPECT_EQ(readers_.run({hanging("dead", kEach)})[0].fault, "dead has stopped answering");
  EXPECT_EQ(hung_, hung_before);
}

TEST_F(Readers, OneHungFileCostsOneThreadAndNoOtherRead) {
  for (int round = 0; round < 100; ++round) {
    const auto results = readers_.run({hanging("store", 1), answering("store", 2)});
    EXPECT_EQ(results[0].fault, "file 1: no answer within 1 s");
    EXPECT_EQ(results[1].value, "2");
  }
  EXPECT_EQ(hung_, 1);
}

TEST_F(Readers, ComputingHasNoTimeLimit) {
  const auto slow = [&](ReadWatch& watch) {
    watch.compute([&] { std::this_thread::sleep_for(readers_.limit() * 1.2); });
    return "done";
  };
  EXPECT_EQ(readers_.run_one({"store", "slow", slow}), "done");
}

TEST_F(Readers, OnlyBadInputIsAReadsOwnFault) {
  const auto failing = [](Cause cause) {
    return Read{"store", "name", [cause](ReadWatch&) -> std::string { throw Error(cause, "why"); }};
  };
  EXPECT_EQ(readers_.run({failing(Cause::bad_input)})[0].fault, "why");
  EXPECT_EQ(error_of([&] { readers_.run({failing(Cause::overloaded)}); }), "why");
}

TEST_F(Readers, ACallerCanLeaveWhileItsReadsHang) {
  const auto leave = [](uint64_t, uint64_t) { throw Error(Cause::host, "gone"); };
  EXPECT_EQ(error_of([&] { readers_.run({hanging("store", 1)}, leave); }), "gone");
  EXPECT_FALSE(readers_.is_idle());
}

}  // namespace
}  // namespace grotto::test

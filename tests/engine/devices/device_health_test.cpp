#include "engine/devices/device_health.h"

#include "engine/key_bench.h"

namespace grotto::test {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;

class DeviceHealthTest : public testing::Test, public TaskDesk {
 protected:
  Service service() const { return health_.status(0).service; }

  void take_test(bool gives_known_answer, const std::optional<Error>& error = {}) {
    health_.start_due_tests(now);
    health_.start_due_tests(now);
    const SharedTask task = take<work::TestDevice>();
    task->work = work::TestDevice{gives_known_answer};
    task->error = error;
    health_.task_ended(*task, now);
  }

  std::optional<Error> watch_after(Clock::duration time, const std::vector<const Task*>& work) {
    return health_.watch_for_stall(0, work, now += time);
  }

  // The second device is a CPU, which takes no test.
  DeviceHealth health_{{{"card", 0, kGiB}, {"processor"}}, 10s, outbox};
  Task sum_{{.circuit = kPorep, .device = 0}, work::SumQuotient()};
};

TEST_F(DeviceHealthTest, ACardIsTestedAtTheStartAndAfterAFaultOfItsOwn) {
  EXPECT_EQ(service(), Service::checking);
  take_test(true);
  sum_.error = Error(Cause::unreadable_key, "the disk failed");
  health_.task_ended(sum_, now);
  EXPECT_EQ(service(), Service::serving);
  sum_.error = Error(Cause::device, "the card failed");
  health_.task_ended(sum_, now);
  EXPECT_EQ(service(), Service::checking);
  take_test(false);
  EXPECT_EQ(service(), Service::out);
  EXPECT_FALSE(health_.breakdown());
}

TEST_F(DeviceHealthTest, ACardWithNoRoomForItsTestIsTriedAgainAfterAPause) {
  take_test(false, Error(Cause::device_full, "out of memory"));
  EXPECT_EQ(service(), Service::crowded);
  health_.start_due_tests(now);
  EXPECT_THAT(running<work::TestDevice>(), IsEmpty());
  now += DeviceHealth::kPauseForMemory;
  take_test(true);
  EXPECT_EQ(service(), Service::serving);
}

TEST_F(DeviceHealthTest, ADeadContextIsABreakdownIfTheCardHadServed) {
  take_test(true);
  health_.suspect(0, Fault::error, Error(Cause::device, "a fault"));
  take_test(false, Error(Cause::device, "the context is dead"));
  EXPECT_TRUE(health_.breakdown());
}

TEST_F(DeviceHealthTest, ACardThatNeverServedIsOnlyLeftOut) {
  take_test(false, Error(Cause::device, "the context is dead"));
  EXPECT_EQ(service(), Service::out);
  EXPECT_FALSE(health_.breakdown());
}

TEST_F(DeviceHealthTest, ThreeLoadsThatGiveWrongResultsWithinAnHourRetireACard) {
  take_test(true);
  health_.convict({.load = 1}, now);
  now += 61min;
  for (const LoadId load : {2, 2, 3, 3}) health_.convict({.load = load}, now);
  EXPECT_EQ(service(), Service::serving);
  health_.convict({.load = 4}, now);
  EXPECT_EQ(service(), Service::out);
}

TEST_F(DeviceHealthTest, WorkThatShowsNoProgressStallsACardUntilItEnds) {
  take_test(true);
  EXPECT_FALSE(watch_after(1h, {}) || watch_after(1h, {&sum_}));
  sum_.last_progress = now + 9s;
  EXPECT_FALSE(watch_after(18s, {&sum_}));
  EXPECT_TRUE(watch_after(1s, {&sum_}));
  EXPECT_EQ(service(), Service::stalled);
  EXPECT_FALSE(watch_after(1s, {}));
  EXPECT_EQ(service(), Service::checking);
}

TEST_F(DeviceHealthTest, ACardIsLostIfWorkThatWasGivenUpStillHangs) {
  take_test(true);
  watch_after(0s, {&sum_});
  EXPECT_TRUE(watch_after(10s, {&sum_}));
  sum_.is_given_up = true;
  EXPECT_FALSE(watch_after(10s, {&sum_}));
  EXPECT_EQ(service(), Service::out);
}

TEST_F(DeviceHealthTest, ATestThatHangsIsAStallToo) {
  health_.start_due_tests(now);
  watch_after(0s, {});
  EXPECT_TRUE(watch_after(10s, {}));
}

}  // namespace
}  // namespace grotto::test

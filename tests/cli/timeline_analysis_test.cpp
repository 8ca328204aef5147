#include "cli/timeline_analysis.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace grotto::test {
namespace {

using testing::ElementsAre;

void describe_span(v1::StageSpan& span, uint64_t job, const std::string& stage, double start,
                   double end) {
  span.set_job(job);
  span.set_stage(stage);
  span.set_start(start);
  span.set_end(end);
  span.set_is_device_work(stage == "msm-h" || stage == "running");
  if (span.is_device_work()) span.set_device(0);
}

std::vector<std::string> gaps_of(const v1::Timeline& timeline, uint32_t device) {
  std::vector<std::string> gaps;
  for (const cli::IdleGap& gap : cli::analyse_device(timeline, device).gaps)
    gaps.push_back(fmt::format("{:g} to {:g}: {}", gap.start, gap.end, gap.cause));
  return gaps;
}

TEST(TimelineAnalysis, FindsTheGapsAndWhatCausedThem) {
  v1::Timeline timeline;
  const auto add = [&](uint64_t job, const std::string& stage, double start, double end) {
    describe_span(*timeline.add_spans(), job, stage, start, end);
  };
  add(1, "msm-h", 0, 4);
  add(2, "msm-h", 1, 2);  // An urgent job, within the first.
  add(3, "witness", 3, 4.2);
  add(3, "load-key", 3, 6);
  add(3, "msm-h", 6, 10);
  add(4, "witness", 17, 18);
  add(4, "msm-h", 18, 20);

  const cli::DeviceUse use = cli::analyse_device(timeline, 0);
  EXPECT_DOUBLE_EQ(use.busy_share(), 0.5);
  ASSERT_EQ(use.gaps.size(), 2);
  EXPECT_EQ(use.gaps[0].cause, "load-key");
  EXPECT_EQ(use.gaps[1].cause, "no work");
  EXPECT_DOUBLE_EQ(cli::analyse_device(timeline, 0, 7, 11).busy_share(), 0.75);

  add(5, "queue", 20, 30);
  add(5, "decode", 21, 29);
  add(5, "msm-h", 30, 31);
  add(6, "queue", 31, 40);
  add(6, "decode", 31, 32);
  add(6, "msm-h", 40, 41);
  EXPECT_EQ(cli::analyse_device(timeline, 0).gaps.at(2).cause, "decode");
  EXPECT_EQ(cli::analyse_device(timeline, 0).gaps.at(3).cause, "queue");
}

TEST(TimelineAnalysis, AJobThatIsStuckOnTheHostIsNotTakenForNoWork) {
  v1::Timeline timeline;
  timeline.set_now(100);
  describe_span(*timeline.add_spans(), 1, "msm-h", 0, 4);
  describe_span(*timeline.add_spans(), 2, "queue", 80, 81);
  describe_span(*timeline.add_under_way(), 3, "queue", 80.5, 100);
  describe_span(*timeline.add_under_way(), 2, "wait", 81, 100);
  describe_span(*timeline.add_under_way(), 2, "witness", 82, 100);
  EXPECT_THAT(gaps_of(timeline, 0), ElementsAre("4 to 82: no work", "82 to 100: witness"));
}

TEST(TimelineAnalysis, AJobThatIsStuckOnADeviceKeepsOnlyThatOneBusy) {
  v1::Timeline timeline;
  timeline.set_now(100);
  for (const char* state : {"", "", "out of service"}) timeline.add_device_states(state);
  describe_span(*timeline.add_under_way(), 1, "running", 10, 100);
  EXPECT_DOUBLE_EQ(cli::analyse_device(timeline, 0).busy_share(), 1);
  EXPECT_THAT(gaps_of(timeline, 1), ElementsAre("10 to 100: no work"));
  EXPECT_THAT(gaps_of(timeline, 2), ElementsAre("10 to 100: out of service"));
}

TEST(TimelineAnalysis, AJobThatWasStuckUntilItsDeadlineIsNotTakenForNoWork) {
  v1::Timeline timeline;
  describe_span(*timeline.add_spans(), 1, "msm-h", 0, 4);
  describe_span(*timeline.add_spans(), 2, "queue", 5, 6);
  describe_span(*timeline.add_spans(), 3, "msm-h", 70, 71);
  describe_span(*timeline.add_spans(), 4, "msm-h", 90, 91);
  v1::UnprovedJob& late = *timeline.add_unproved_jobs();
  late.set_job(2);
  late.set_end(65);
  EXPECT_THAT(gaps_of(timeline, 0), ElementsAre("4 to 70: unfinished", "71 to 90: no work"));
}

}  // namespace
}  // namespace grotto::test

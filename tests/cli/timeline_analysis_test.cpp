#include "cli/timeline_analysis.h"

#include <gtest/gtest.h>

namespace grotto::test {
namespace {

TEST(TimelineAnalysis, FindsTheGapsAndWhatCausedThem) {
  v1::Timeline timeline;
  const auto add = [&](uint64_t job, const std::string& stage, double start, double end) {
    v1::StageSpan& span = *timeline.add_spans();
    span.set_job(job);
    span.set_stage(stage);
    span.set_start(start);
    span.set_end(end);
    span.set_is_device_work(stage == "msm-h");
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

}  // namespace
}  // namespace grotto::test

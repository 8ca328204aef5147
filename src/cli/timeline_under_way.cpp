#include "cli/timeline_under_way.h"

#include <map>

#include "api/device_number.h"
#include "base/error.h"
#include "cli/timeline_analysis.h"
#include "engine/observer.h"

namespace grotto::cli {
namespace {

std::string line_about(const v1::Timeline& timeline, const v1::StageSpan& span) {
  std::string line =
      fmt::format("job {} {} ({}", span.job(), quote(span.request_id()), span.proof_kind());
  if (span.has_miner()) line += fmt::format(", f0{}", span.miner());
  if (span.has_sector()) line += fmt::format(", sector {}", span.sector());
  line += fmt::format("): {} for {:.1f} s", span.stage(), span.end() - span.start());
  if (span.has_partition()) line += fmt::format(", partition {}", span.partition());
  if (span.has_device()) line += fmt::format(", device {}", device_number(timeline, span.device()));
  return line;
}

}  // namespace

Report under_way_report(const v1::Timeline& timeline) {
  Report stages = Report::array();
  for (const v1::StageSpan& span : timeline.under_way()) {
    stages.push_back({{"job", span.job()},
                      {"request_id", span.request_id()},
                      {"proof_kind", span.proof_kind()},
                      {"miner", span.has_miner() ? Report(span.miner()) : Report()},
                      {"sector", span.has_sector() ? Report(span.sector()) : Report()},
                      {"stage", span.stage()},
                      {"seconds", span.end() - span.start()},
                      {"partition", span.has_partition() ? Report(span.partition()) : Report()},
                      {"device", span.has_device() ? Report(device_number(timeline, span.device()))
                                                   : Report()}});
  }
  return stages;
}

void print_under_way(const v1::Timeline& timeline) {
  std::map<uint64_t, const v1::StageSpan*> by_job;
  for (const v1::StageSpan& span : timeline.under_way()) {
    const v1::StageSpan*& shown = by_job[span.job()];
    if (shown == nullptr || is_likelier_hold_up(span, *shown)) shown = &span;
  }
  if (!by_job.empty()) fmt::print("under way:\n");
  std::vector<double> waits;
  for (const auto& [job, span] : by_job) {
    if (span->stage() == stage::kQueue) {
      waits.push_back(span->end() - span->start());
    } else {
      fmt::print("  {}\n", line_about(timeline, *span));
    }
  }
  if (!waits.empty())
    fmt::print("  {} in the queue, for up to {:.1f} s\n", waits.size(), std::ranges::max(waits));
}

}  // namespace grotto::cli

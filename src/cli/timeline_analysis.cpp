#include "cli/timeline_analysis.h"

#include <algorithm>
#include <map>

#include "engine/observer.h"

namespace grotto::cli {
namespace {

std::vector<const v1::StageSpan*> work_on(const v1::Timeline& timeline, uint32_t device) {
  std::vector<const v1::StageSpan*> work;
  for (const v1::StageSpan& span : timeline.spans()) {
    if (span.is_device_work() && span.device() == device) work.push_back(&span);
  }
  std::ranges::sort(work, {}, &v1::StageSpan::start);
  return work;
}

std::string cause_of(const v1::Timeline& timeline, const v1::StageSpan& next, double start) {
  // Stages overlap, so each moment goes to the one that ended last: it is what held the device up.
  std::vector<const v1::StageSpan*> before;
  for (const v1::StageSpan& span : timeline.spans()) {
    const bool is_load_here = span.stage() == stage::kLoadKey && span.device() == next.device();
    const bool is_own =
        span.job() == next.job() && !span.is_device_work() && span.stage() != stage::kDevice;
    if ((is_own || is_load_here) && span.end() > start && span.start() < next.start())
      before.push_back(&span);
  }
  // The queue lasts through decoding, and is to blame only for what no other stage is.
  const auto queue = std::ranges::find(before, stage::kQueue, &v1::StageSpan::stage);
  const double arrival = queue == before.end() ? next.start() : std::max(start, (*queue)->start());
  const double queue_end = queue == before.end() ? arrival : (*queue)->end();
  if (queue != before.end()) before.erase(queue);
  std::ranges::sort(before, std::greater(), &v1::StageSpan::end);

  std::map<std::string, double> seconds;
  double in_queue = queue_end - arrival;
  double reached = next.start();
  for (const v1::StageSpan* span : before) {
    const double from = std::clamp(span->start(), start, reached);
    const double to = std::min(reached, span->end());
    seconds[span->stage()] += std::max(0.0, to - from);
    in_queue -= std::max(0.0, std::min(to, queue_end) - std::max(from, arrival));
    reached = from;
  }
  seconds[std::string(stage::kQueue)] = in_queue;
  seconds["no work"] = std::min(reached, arrival) - start;
  return std::ranges::max_element(seconds, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace

double DeviceUse::busy_share() const {
  double idle = 0;
  for (const IdleGap& gap : gaps) idle += gap.end - gap.start;
  return end > start ? 1 - idle / (end - start) : 0;
}

DeviceUse analyse_device(const v1::Timeline& timeline, uint32_t device, double start, double end) {
  DeviceUse use{start, end, {}};
  double busy_until = start;
  for (const v1::StageSpan* span : work_on(timeline, device)) {
    if (busy_until >= end) break;
    if (span->start() > busy_until) {
      use.gaps.push_back(
          {busy_until, std::min(span->start(), end), cause_of(timeline, *span, busy_until)});
    }
    busy_until = std::max(busy_until, span->end());
  }
  if (busy_until < end) use.gaps.push_back({busy_until, end, "no work"});
  return use;
}

DeviceUse analyse_device(const v1::Timeline& timeline, uint32_t device) {
  const auto work = work_on(timeline, device);
  if (work.empty()) return {};
  return analyse_device(timeline, device, work.front()->start(),
                        std::ranges::max(work, {}, &v1::StageSpan::end)->end());
}

}  // namespace grotto::cli

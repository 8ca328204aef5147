#include "cli/timeline_analysis.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "engine/observer.h"

namespace grotto::cli {
namespace {

constexpr const char* kNoWork = "no work";

std::vector<const v1::StageSpan*> work_on(const v1::Timeline& timeline, uint32_t device) {
  std::vector<const v1::StageSpan*> work;
  for (const auto* spans : {&timeline.spans(), &timeline.under_way()}) {
    for (const v1::StageSpan& span : *spans) {
      if (span.is_device_work() && span.device() == device) work.push_back(&span);
    }
  }
  std::ranges::sort(work, {}, &v1::StageSpan::start);
  return work;
}

std::string cause_of(const v1::Timeline& timeline, uint32_t device, const v1::StageSpan& next,
                     double start) {
  // Stages overlap, so each moment goes to the one that ended last: it is what held the device up.
  std::vector<const v1::StageSpan*> before;
  for (const v1::StageSpan& span : timeline.spans()) {
    const bool is_load_here = span.stage() == stage::kLoadKey && span.device() == device;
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
  seconds[kNoWork] = std::min(reached, arrival) - start;
  return std::ranges::max_element(seconds, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

// Null if all that is under way is on other devices.
const v1::StageSpan* stage_awaited_by(const v1::Timeline& timeline, uint32_t device) {
  const v1::StageSpan* awaited = nullptr;
  for (const v1::StageSpan& span : timeline.under_way()) {
    if (span.has_device() && span.device() != device) continue;
    if (awaited == nullptr || is_likelier_hold_up(span, *awaited)) awaited = &span;
  }
  return awaited;
}

// For the time after the device's last work.
void add_last_gaps(const v1::Timeline& timeline, uint32_t device, double start, DeviceUse& use) {
  const std::string state = device < static_cast<uint32_t>(timeline.device_states_size())
                                ? timeline.device_states(static_cast<int>(device))
                                : "";
  if (!state.empty()) return use.gaps.push_back({start, use.end, state});
  const v1::StageSpan* awaited = stage_awaited_by(timeline, device);
  if (awaited == nullptr) return use.gaps.push_back({start, use.end, kNoWork});

  const double since = std::clamp(awaited->start(), start, use.end);
  if (start < since)
    use.gaps.push_back({start, since, cause_of(timeline, device, *awaited, start)});
  if (since < use.end) use.gaps.push_back({since, use.end, awaited->stage()});
}

// The stage that a job was stuck in when it failed or was cancelled may never be recorded.
void blame_unproved_jobs(const v1::Timeline& timeline, std::vector<IdleGap>& gaps) {
  std::map<uint64_t, double> arrivals;
  for (const v1::StageSpan& span : timeline.spans()) {
    if (span.stage() == stage::kQueue) arrivals[span.job()] = span.start();
  }
  for (const v1::UnprovedJob& job : timeline.unproved_jobs()) {
    if (!arrivals.contains(job.job())) continue;
    for (IdleGap& gap : gaps) {
      const double shared = std::min(gap.end, job.end()) - std::max(gap.start, arrivals[job.job()]);
      if (gap.cause == kNoWork && 2 * shared > gap.end - gap.start) gap.cause = "unfinished";
    }
  }
}

}  // namespace

bool is_likelier_hold_up(const v1::StageSpan& span, const v1::StageSpan& other) {
  const auto rank = [](const v1::StageSpan& of) {
    return std::tuple(of.stage() == stage::kQueue, of.stage() == stage::kWait, of.start());
  };
  return rank(span) < rank(other);
}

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
      use.gaps.push_back({busy_until, std::min(span->start(), end),
                          cause_of(timeline, device, *span, busy_until)});
    }
    busy_until = std::max(busy_until, span->end());
  }
  if (busy_until < end) add_last_gaps(timeline, device, busy_until, use);
  blame_unproved_jobs(timeline, use.gaps);
  return use;
}

DeviceUse analyse_device(const v1::Timeline& timeline, uint32_t device) {
  const auto work = work_on(timeline, device);
  if (!timeline.under_way().empty()) {
    double start = std::ranges::min(timeline.under_way(), {}, &v1::StageSpan::start).start();
    if (!work.empty()) start = work.front()->start();
    return analyse_device(timeline, device, start, timeline.now());
  }
  if (work.empty()) return {};
  return analyse_device(timeline, device, work.front()->start(),
                        std::ranges::max(work, {}, &v1::StageSpan::end)->end());
}

}  // namespace grotto::cli

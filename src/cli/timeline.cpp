#include "api/device_number.h"
#include "base/error.h"
#include "base/os/file.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/timeline_analysis.h"
#include "cli/timeline_under_way.h"
#include "frontends/http/page_json.h"
#include "frontends/http/pages.h"

namespace grotto::cli {
namespace {

// Stages that are under way could not nest among those that have ended, so they have this track.
constexpr uint64_t kTrackOfUnfinished = 1'000'000'000;

// Chrome's trace format, which Perfetto opens: a process for each job and a track for each
// partition, then a process for each device with a track for each job.
Report trace_of(const v1::Timeline& timeline) {
  Report events = Report::array();
  std::map<uint64_t, std::string> processes;
  const auto add = [&](const v1::StageSpan& span, uint64_t process, uint64_t track) {
    // Rounded alike, so that stages which touch still nest.
    const auto microseconds = [](double seconds) { return std::llround(seconds * 1e6); };
    events.push_back({{"name", span.stage()},
                      {"ph", "X"},
                      {"pid", process},
                      {"tid", track},
                      {"ts", microseconds(span.start())},
                      {"dur", microseconds(span.end()) - microseconds(span.start())},
                      {"args", {{"request_id", span.request_id()}}}});
  };

  const uint64_t devices = timeline.devices_size();
  const auto add_to_job_and_device = [&](const v1::StageSpan& span, uint64_t track_in_job,
                                         uint64_t track_in_device) {
    processes[devices + span.job()] = fmt::format("job {}: {}", span.job(), span.request_id());
    add(span, devices + span.job(), track_in_job);
    if (!span.is_device_work()) return;
    processes[1 + span.device()] =
        fmt::format("device {}: {}", device_number(timeline, span.device()),
                    timeline.devices(static_cast<int>(span.device())));
    add(span, 1 + span.device(), track_in_device);
  };
  for (const v1::StageSpan& span : timeline.spans()) {
    add_to_job_and_device(span,
                          span.has_partition() ? 1 + devices + span.partition() : 1 + span.device(),
                          span.job());
  }
  for (const v1::StageSpan& span : timeline.under_way()) {
    add_to_job_and_device(span, kTrackOfUnfinished, kTrackOfUnfinished);
    events.push_back({{"name", "thread_name"},
                      {"ph", "M"},
                      {"pid", devices + span.job()},
                      {"tid", kTrackOfUnfinished},
                      {"args", {{"name", "under way"}}}});
  }
  for (const auto& [process, name] : processes) {
    events.push_back(
        {{"name", "process_name"}, {"ph", "M"}, {"pid", process}, {"args", {{"name", name}}}});
  }
  return {{"traceEvents", events}};
}

Report summary_of(const v1::Timeline& timeline, int device) {
  DeviceUse use = analyse_device(timeline, device);
  std::map<std::string, double> by_cause;
  for (const IdleGap& gap : use.gaps) by_cause[gap.cause] += gap.end - gap.start;
  Report summary{{"device", timeline.devices(device)}, {"number", device_number(timeline, device)},
                 {"seconds", use.end - use.start},     {"busy_share", use.busy_share()},
                 {"idle_seconds_by_cause", by_cause},  {"longest_gaps", Report::array()}};

  std::ranges::sort(use.gaps, std::greater(),
                    [](const IdleGap& gap) { return gap.end - gap.start; });
  use.gaps.resize(std::min<size_t>(use.gaps.size(), 10));
  for (const IdleGap& gap : use.gaps) {
    summary["longest_gaps"].push_back(
        {{"start", gap.start}, {"seconds", gap.end - gap.start}, {"cause", gap.cause}});
  }
  return summary;
}

void print_summary(const Report& summary) {
  fmt::print("[{}] {}: {:.1f}% busy over {:.1f} s\n", summary["number"].get<uint32_t>(),
             summary["device"].get<std::string>(), 100 * summary["busy_share"].get<double>(),
             summary["seconds"].get<double>());
  for (const auto& entry : summary["idle_seconds_by_cause"].items()) {
    fmt::print("  idle {:8.3f} s in all: {}\n", entry.value().get<double>(), entry.key());
  }
  for (const Report& gap : summary["longest_gaps"]) {
    fmt::print("  gap  {:8.3f} s at {:.3f} s: {}\n", gap["seconds"].get<double>(),
               gap["start"].get<double>(), gap["cause"].get<std::string>());
  }
}

void save_text(const std::string& path, std::string_view text) {
  in_context(path, [&] { write_file(path, as_bytes(text)); });
}

struct ShowTimeline {
  SharedClient client;
  std::optional<std::string> trace_path;
  std::optional<std::string> page_path;
  bool json = false;

  void declare(Command command) {
    client = add_client(command);
    command.option("-o,--trace", trace_path, "Also write a trace that Perfetto opens");
    command.option("--html", page_path, "Also write the waterfall, as one page for a browser");
    command.flag("--json", json, "Print the figures as JSON");
  }

  void run() const {
    const v1::Timeline timeline = client->timeline();
    if (trace_path) save_text(*trace_path, trace_of(timeline).dump(-1, ' ', /*ensure_ascii=*/true));
    if (page_path) save_text(*page_path, timeline_page(waterfall_json(timeline)));

    Report summaries = Report::array();
    for (int device = 0; device < timeline.devices_size(); ++device) {
      summaries.push_back(summary_of(timeline, device));
      if (!json) print_summary(summaries.back());
    }
    if (json)
      return print_json({{"devices", summaries}, {"under_way", under_way_report(timeline)}});
    print_under_way(timeline);
  }
};

}  // namespace

void add_timeline(Command parent) {
  parent.add<ShowTimeline>("timeline", "Show how busy a daemon's GPUs have been, and why not");
}

}  // namespace grotto::cli

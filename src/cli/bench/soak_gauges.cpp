#include "cli/bench/soak_gauges.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "base/bytes.h"
#include "base/error.h"

namespace grotto::cli {
namespace {

std::map<std::string, int64_t> parse_metrics(const std::string& text) {
  std::map<std::string, int64_t> values;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string series;
    double value = 0;
    if (std::istringstream(line) >> series >> value) values[series] = std::llround(value);
  }
  return values;
}

Error lacks_metric(std::string_view name) {
  return {Cause::unsupported, "the daemon has no metric {}, so a leak could not be seen", name};
}

}  // namespace

std::string Gauge::format(int64_t value) const {
  return series.find("_bytes") == std::string::npos ? std::to_string(value) : format_size(value);
}

Gauges::Gauges(const std::string& metrics, size_t job_count) {
  // The daemon remembers the stages and results of its latest jobs, up to a limit.
  const uint64_t remembered = std::min<uint64_t>(job_count * 4 * kKiB, 16 * kMiB);
  const std::vector<std::pair<std::string_view, uint64_t>> slacks{
      {"cuzk_queue_depth", 0},
      {"cuzk_running_jobs", 0},
      {"grotto_host_reserved_bytes", 0},
      {"grotto_heap_bytes", 2 * kMiB + remembered},
      {"grotto_host_memory_bytes", 64 * kMiB + remembered},  // Pages that malloc cannot give back.
      {"grotto_device_free_bytes", 2 * kMiB},                // One of the driver's pages.
      {"process_threads", 2},                                // gRPC keeps spare ones.
      {"process_open_fds", 0}};

  const auto values = parse_metrics(metrics);
  for (const auto& [name, slack] : slacks) {
    const size_t count_before = gauges_.size();
    for (const auto& [series, value] : values) {
      if (series.substr(0, series.find('{')) == name)
        gauges_.push_back({series, value, value, static_cast<int64_t>(slack)});
    }
    if (gauges_.size() == count_before) throw lacks_metric(name);
  }
}

void Gauges::read(const std::string& metrics) {
  const auto values = parse_metrics(metrics);
  for (Gauge& gauge : gauges_) {
    if (!values.contains(gauge.series)) throw lacks_metric(gauge.series);
    gauge.last = values.at(gauge.series);
  }
}

void Gauges::lower_baseline() {
  for (Gauge& gauge : gauges_) {
    if (gauge.growth() < 0) gauge.baseline = gauge.last;
  }
}

bool Gauges::have_returned() const { return std::ranges::all_of(gauges_, &Gauge::has_returned); }

}  // namespace grotto::cli

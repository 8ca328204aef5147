#include "frontends/http/page_json.h"

#include <nlohmann/json.hpp>
#include <set>

#include "api/device_number.h"
#include "api/kind_labels.h"
#include "frontends/http/status_json.h"
#include "service/report/introspection.h"

namespace grotto {
namespace {

using nlohmann::json;

std::string as_ascii(const json& document) {
  return document.dump(-1, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace);
}

double to_nearest_microsecond(double seconds) { return std::round(seconds * 1e6) / 1e6; }

// As text, since a script cannot hold every 64-bit number.
void add_origin(json& job, std::optional<uint64_t> miner, std::optional<uint64_t> sector) {
  if (miner) job["miner"] = std::to_string(*miner);
  if (sector) job["sector"] = std::to_string(*sector);
}

// Each span is [stage, start, end, partition, the device's number, whether it is the device's own
// work, whether it is under way].
void add_to_its_job(std::map<uint64_t, json>& jobs, const v1::Timeline& timeline,
                    const v1::StageSpan& span, bool is_under_way) {
  json& job = jobs[span.job()];
  if (job.is_null())
    job = {{"number", span.job()}, {"id", span.request_id()}, {"kind", span.proof_kind()}};
  // A job's first stages may end before its payload has told whose it is.
  add_origin(job, span.has_miner() ? std::optional(span.miner()) : std::nullopt,
             span.has_sector() ? std::optional(span.sector()) : std::nullopt);
  job["spans"].push_back(json::array(
      {span.stage(), to_nearest_microsecond(span.start()), to_nearest_microsecond(span.end()),
       span.has_partition() ? json(span.partition()) : json(),
       span.has_device() ? json(device_number(timeline, span.device())) : json(),
       span.is_device_work(), is_under_way}));
}

json waterfall_of(const v1::Timeline& timeline) {
  std::map<uint64_t, json> jobs;
  for (const v1::StageSpan& span : timeline.spans()) add_to_its_job(jobs, timeline, span, false);
  for (const v1::StageSpan& span : timeline.under_way()) add_to_its_job(jobs, timeline, span, true);
  for (const v1::UnprovedJob& unproved : timeline.unproved_jobs()) {
    if (!jobs.contains(unproved.job())) continue;
    jobs[unproved.job()]["ending"] = {
        {"time", unproved.end()}, {"result", unproved.result()}, {"cause", unproved.cause()}};
  }

  json waterfall{{"devices", json::array()},      {"jobs", json::array()},
                 {"host", timeline.host()},       {"start_date", timeline.start_date()},
                 {"version", timeline.version()}, {"commit", timeline.commit()}};
  for (int i = 0; i < timeline.devices_size(); ++i) {
    // A daemon of an earlier release gives no states.
    const std::string state = i < timeline.device_states_size() ? timeline.device_states(i) : "";
    waterfall["devices"].push_back(
        {{"number", device_number(timeline, i)}, {"name", timeline.devices(i)}, {"state", state}});
  }
  for (auto& [number, job] : jobs) waterfall["jobs"].push_back(std::move(job));
  return waterfall;
}

json kinds_of(const ProverState& state, const Snapshot& snapshot) {
  const Metrics::Totals totals = state.metrics.totals();
  json kinds = json::array();
  for (const ProofKind kind : kProofKinds) {
    kinds.push_back({{"kind", status_label(kind)},
                     {"queued", snapshot.count_jobs(kind, false)},
                     {"running", snapshot.count_jobs(kind, true)},
                     {"proved", totals.completed.at(kind)},
                     {"unproved", totals.unproved.at(kind)}});
  }
  return kinds;
}

json memory_of(const Snapshot& snapshot) {
  json devices = json::array();
  for (const DeviceStatus& device : snapshot.devices)
    devices.push_back({{"total", device.total_bytes}, {"free", device.free_bytes}});
  return {{"budget", snapshot.engine.host_budget},
          {"reserved", snapshot.engine.host_reserved},
          {"used", host_memory_in_use()},
          {"devices", devices}};
}

json troubles_of(const Snapshot& snapshot) {
  json troubles = json::array();
  for (const DeviceStatus& device : snapshot.devices) {
    if (device.service != Service::serving) troubles.push_back(device.describe());
  }
  return troubles;
}

json loaded_keys_of(const Snapshot& snapshot) {
  json keys = json::array();
  for (const auto& key : snapshot.engine.keys) {
    keys.push_back({{"circuit", key.circuit.name()},
                    {"device", snapshot.devices.at(key.device).ordinal},
                    {"bytes", key_bytes(key)},
                    {"is_ready", key.is_ready},
                    {"users", key.users},
                    {"idle_seconds", seconds_since(key.last_used)}});
  }
  return keys;
}

// Each proof is [time, kind, latency].
json proofs_of(const ProverState& state, Clock::time_point since) {
  json proofs = json::array();
  for (const auto& [time, kind, latency] : state.history.proofs()) {
    if (time < since) continue;
    proofs.push_back(
        json::array({to_seconds(time - state.start), status_label(kind), to_seconds(latency)}));
  }
  return proofs;
}

json failures_of(const ProverState& state) {
  constexpr size_t kMostShown = 20;
  std::deque<History::Failure> latest = state.history.failures();
  while (latest.size() > kMostShown) latest.pop_front();
  json failures = json::array();
  for (const auto& [time, job, result, message, ends_job, has_kind] : latest) {
    failures.push_back({{"time", to_seconds(time - state.start)},
                        {"id", job.label},
                        {"kind", has_kind ? json(status_label(job.kind)) : json()},
                        {"result", result},
                        {"message", message}});
    add_origin(failures.back(), job.origin.miner, job.origin.sector);
  }
  return failures;
}

}  // namespace

std::string waterfall_json(const v1::Timeline& timeline) {
  return as_ascii(waterfall_of(timeline));
}

std::string dashboard_json(const ProverState& state, const std::filesystem::path& params_dir,
                           Clock::duration window) {
  const Snapshot snapshot = state.snapshot();
  v1::Timeline timeline = timeline_message(state);
  double start = std::max(0.0, timeline.now() - to_seconds(window));
  // Time whose spans have been forgotten must not be shown as idle.
  if (timeline.spans_size() == Timeline::kCapacity)
    start = std::max(start, timeline.spans(0).end());

  // A job is kept whole, or a stage that was left out would be taken for a wait.
  std::set<uint64_t> shown;
  for (const v1::StageSpan& span : timeline.spans()) {
    if (span.end() >= start) shown.insert(span.job());
  }
  for (const v1::UnprovedJob& job : timeline.unproved_jobs()) {
    if (job.end() >= start) shown.insert(job.job());
  }
  for (const v1::StageSpan& span : timeline.under_way()) shown.insert(span.job());
  auto& spans = *timeline.mutable_spans();
  const auto is_too_old = [&](const v1::StageSpan& span) { return !shown.contains(span.job()); };
  spans.erase(std::remove_if(spans.begin(), spans.end(), is_too_old), spans.end());

  return as_ascii({{"start", start},
                   {"now", timeline.now()},
                   {"is_accepting", snapshot.engine.is_accepting},
                   {"refused_without_kind", state.metrics.totals().refused_without_kind},
                   {"params_dir", params_dir.string()},
                   {"readiness", readiness_json(snapshot)},
                   {"troubles", troubles_of(snapshot)},
                   {"waterfall", waterfall_of(timeline)},
                   {"kinds", kinds_of(state, snapshot)},
                   {"memory", memory_of(snapshot)},
                   {"keys", loaded_keys_of(snapshot)},
                   {"lotus", lotus_json(snapshot.lotus)},
                   {"proofs", proofs_of(state, state.start + from_seconds(start))},
                   {"failures", failures_of(state)}});
}

}  // namespace grotto

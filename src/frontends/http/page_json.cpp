#include "frontends/http/page_json.h"

#include <nlohmann/json.hpp>
#include <set>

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

// Each span is [stage, start, end, partition, device, whether it is the device's own work].
json waterfall_of(const v1::Timeline& timeline) {
  std::map<uint64_t, json> jobs;
  for (const v1::StageSpan& span : timeline.spans()) {
    json& job = jobs[span.job()];
    if (job.is_null())
      job = {{"number", span.job()}, {"id", span.request_id()}, {"kind", span.proof_kind()}};
    job["spans"].push_back(json::array(
        {span.stage(), to_nearest_microsecond(span.start()), to_nearest_microsecond(span.end()),
         span.has_partition() ? json(span.partition()) : json(),
         span.has_device() ? json(span.device()) : json(), span.is_device_work()}));
  }
  for (const v1::UnprovedJob& unproved : timeline.unproved_jobs()) {
    if (!jobs.contains(unproved.job())) continue;
    jobs[unproved.job()]["ending"] = {
        {"time", unproved.end()}, {"result", unproved.result()}, {"cause", unproved.cause()}};
  }

  json waterfall{{"devices", json::array()},
                 {"jobs", json::array()},
                 {"host", timeline.host()},
                 {"start_date", timeline.start_date()}};
  for (const std::string& name : timeline.devices()) waterfall["devices"].push_back(name);
  for (auto& [number, job] : jobs) waterfall["jobs"].push_back(std::move(job));
  return waterfall;
}

std::string_view stage_under_way(PartitionState state) {
  if (state == PartitionState::synthesizing) return stage::kWitness;
  return state == PartitionState::verifying ? stage::kVerify : "wait";
}

// A stage is recorded only when it ends, which would leave a busy device looking idle and a waiting
// job unseen.
void add_stages_under_way(const ProverState& state, const Snapshot& snapshot,
                          v1::Timeline& timeline) {
  const Clock::time_point now = state.start + snapshot.uptime;
  const auto add = [&](const StageRecord& record) {
    *timeline.add_spans() = span_message(record, state.start);
  };
  for (const EngineStatus::JobStatus& job : snapshot.engine.jobs) {
    if (!job.has_started) add({job.tag, {stage::kQueue, job.arrival, now}});
    for (size_t k = 0; job.has_started && k < job.partitions.size(); ++k) {
      const auto& [partition_state, device, dispatched] = job.partitions[k];
      if (partition_state == PartitionState::on_device) {
        add({job.tag, {"running", dispatched, now}, k, device, /*is_device_work=*/true});
      } else if (partition_state != PartitionState::done) {
        // The page draws it back to the end of the stage before.
        add({job.tag, {stage_under_way(partition_state), now, now}, k});
      }
    }
  }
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
                    {"device", key.device},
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
  }
  return failures;
}

}  // namespace

std::string waterfall_json(const v1::Timeline& timeline) {
  return as_ascii(waterfall_of(timeline));
}

std::string dashboard_json(const ProverState& state, Clock::duration window) {
  v1::Timeline timeline = timeline_message(state);
  const Snapshot snapshot = state.snapshot();
  double start = std::max(0.0, to_seconds(snapshot.uptime - window));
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
  for (const EngineStatus::JobStatus& job : snapshot.engine.jobs) shown.insert(job.tag.id);
  auto& spans = *timeline.mutable_spans();
  const auto is_too_old = [&](const v1::StageSpan& span) { return !shown.contains(span.job()); };
  spans.erase(std::remove_if(spans.begin(), spans.end(), is_too_old), spans.end());
  add_stages_under_way(state, snapshot, timeline);

  return as_ascii({{"start", start},
                   {"now", to_seconds(snapshot.uptime)},
                   {"is_accepting", snapshot.engine.is_accepting},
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

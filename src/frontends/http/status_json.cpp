#include "frontends/http/status_json.h"

#include <nlohmann/json.hpp>

#include "api/kind_labels.h"
#include "api/message_json.h"
#include "service/build_info.h"
#include "service/report/introspection.h"

namespace grotto {
namespace {

using nlohmann::json;

// How long each stage of each partition took, from the timeline.
class StageTimes {
 public:
  explicit StageTimes(const Timeline& timeline) {
    for (const StageRecord& record : timeline.records()) {
      if (record.partition)
        times_[{record.job.id, *record.partition, record.span.stage}] =
            record.span.end - record.span.start;
    }
  }

  json milliseconds(JobId job, size_t partition, std::string_view stage) const {
    const auto time = times_.find({job, partition, stage});
    return time == times_.end() ? json() : json(to_milliseconds(time->second));
  }

 private:
  std::map<std::tuple<JobId, size_t, std::string_view>, Clock::duration> times_;
};

json pipeline_of(const EngineStatus::JobStatus& job, const StageTimes& times) {
  constexpr std::array kStates{"pending", "synthesizing", "synth_done", "gpu",
                               "gpu",     "gpu",          "done"};
  json partitions = json::array();
  for (size_t k = 0; k < job.partitions.size(); ++k) {
    partitions.push_back({{"index", k},
                          {"state", kStates.at(static_cast<size_t>(job.partitions[k].state))},
                          {"synth_ms", times.milliseconds(job.tag.id, k, stage::kWitness)},
                          {"gpu_ms", times.milliseconds(job.tag.id, k, stage::kDevice)}});
  }
  return {{"job_id", job.tag.label},
          {"proof_kind", status_label(job.tag.kind)},
          {"started_secs_ago", seconds_since(job.arrival)},
          {"total_partitions", job.partitions.size()},
          {"partitions_done", std::ranges::count(job.partitions, PartitionState::done,
                                                 &EngineStatus::PartitionStatus::state)},
          {"partitions", partitions}};
}

json workers_of(const Snapshot& snapshot) {
  json workers = json::array();
  for (size_t device = 0; device < snapshot.devices.size(); ++device) {
    const auto running = snapshot.running_on(device);
    for (size_t i = 0; i < snapshot.settings.partitions_per_device; ++i) {
      const bool is_busy = i < running.size();
      workers.push_back(
          {{"worker_id", workers.size()},
           {"gpu_ordinal", snapshot.devices[device].ordinal},
           {"state", is_busy ? "proving" : "idle"},
           {"current_job", is_busy ? json(running[i].job->tag.label) : json()},
           {"current_partition", is_busy ? json(running[i].partition) : json()},
           {"busy_secs", is_busy ? json(seconds_since(
                                       running[i].job->partitions[running[i].partition].dispatched))
                                 : json()}});
    }
  }
  return workers;
}

json keys_of(const Snapshot& snapshot) {
  json keys = json::array();
  for (const auto& key : snapshot.engine.keys) {
    keys.push_back({{"circuit_id", key.circuit.name()},
                    {"key_form", form_name(key.form)},
                    {"bytes", key_bytes(key)},
                    {"last_used_secs_ago", seconds_since(key.last_used)},
                    {"evictable", key.is_ready && key.users == 0}});
  }
  return keys;
}

json by_kind(const std::map<ProofKind, uint64_t>& counts) {
  json object = json::object();
  for (const auto& [kind, count] : counts) object[status_label(kind)] = count;
  return object;
}

}  // namespace

json lotus_json(const LotusStatus& status) {
  json miners = json::array();
  json all_registrations = json::array();
  for (const LotusStatus::Miner& miner : status.miners) {
    json registrations = json::array();
    for (const auto& [role, registration] : miner.registrations) {
      registrations.push_back({{"role", role_name(role)},
                               {"registered", registration.is_registered},
                               {"detail", registration.detail}});
      all_registrations.push_back(registrations.back());
    }
    json missing_stores = json::array();
    for (const auto& [path, fault] : miner.missing_stores)
      missing_stores.push_back({{"path", path}, {"fault", fault}});
    miners.push_back({{"name", miner.name},
                      {"actor", miner.actor ? json(*miner.actor) : json()},
                      {"registrations", registrations},
                      {"unanswered_calls", miner.unanswered_calls},
                      {"skipped_sectors", miner.skipped_sectors},
                      {"missing_stores", missing_stores}});
  }
  return {{"registrations", all_registrations},
          {"unanswered_calls", status.unanswered_calls()},
          {"skipped_sectors", status.skipped_sectors()},
          {"miners", miners},
          {"unclaimed_calls", status.unclaimed_calls}};
}

json readiness_json(const Snapshot& snapshot) {
  return json::parse(message_json(readiness_message(snapshot.readiness, snapshot.devices)));
}

std::string status_json(const ProverState& state) {
  const Snapshot snapshot = state.snapshot();
  const EngineStatus& engine = snapshot.engine;
  const Metrics::Totals totals = state.metrics.totals();
  const auto partitions = [&](PartitionState in) { return snapshot.count_partitions(in); };

  const StageTimes times(state.timeline);
  json pipelines = json::array();
  for (const auto& job : engine.jobs) {
    if (job.has_started) pipelines.push_back(pipeline_of(job, times));
  }

  json document{{"uptime_secs", to_seconds(snapshot.uptime)},
                {"memory",
                 {{"total_bytes", engine.host_budget},
                  {"used_bytes", engine.host_reserved},
                  {"available_bytes",
                   engine.host_budget - std::min(engine.host_budget, engine.host_reserved)}}},
                {"synthesis",
                 {{"max_concurrent", snapshot.settings.witness_workers},
                  {"active", partitions(PartitionState::synthesizing)}}},
                {"pipelines", pipelines},
                {"gpu_workers", workers_of(snapshot)},
                {"allocations", {{"srs", keys_of(snapshot)}, {"pce", json::array()}}},
                {"counters",
                 {{"total_completed", Metrics::Totals::sum(totals.completed)},
                  {"total_failed", Metrics::Totals::sum(totals.failed)},
                  {"completed_by_kind", by_kind(totals.completed)},
                  {"failed_by_kind", by_kind(totals.failed)},
                  {"queue_depth", snapshot.count_jobs({}, false)}}},
                {"buffers",
                 {{"synth_in_flight", partitions(PartitionState::synthesizing)},
                  {"provers_in_flight", partitions(PartitionState::ready)},
                  {"aux_in_flight", partitions(PartitionState::on_device)},
                  {"shells_in_flight", partitions(PartitionState::summed)},
                  {"pending_handles", partitions(PartitionState::verifying)}}}};
  document["version"] = build_version();
  document["commit"] = build_commit();
  document["paused"] = engine.is_paused;
  document["readiness"] = readiness_json(snapshot);
  if (!snapshot.lotus.miners.empty()) document["lotus"] = lotus_json(snapshot.lotus);
  return document.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace grotto

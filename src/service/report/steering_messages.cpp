#include "service/report/steering_messages.h"

#include "api/kind_labels.h"
#include "api/message_text.h"

namespace grotto {
namespace {

v1::JobList::Job& add_job(v1::JobList& list, const JobTag& tag, double age_seconds) {
  v1::JobList::Job& job = *list.add_jobs();
  job.set_job(tag.id);
  job.set_request_id(as_utf8(tag.label));
  job.set_proof_kind(status_label(tag.kind));
  job.set_caller(as_utf8(tag.origin.caller));
  if (tag.origin.miner) job.set_miner(miner_address(*tag.origin.miner));
  if (tag.origin.sector) job.set_sector(*tag.origin.sector);
  job.set_age_seconds(age_seconds);
  return job;
}

// A job's partitions may be in several stages at once, and the one that takes longest is named.
std::string_view stage_of_job(const EngineStatus::JobStatus& job, const EngineStatus& engine) {
  const auto has = [&](PartitionState state) {
    return std::ranges::count(job.partitions, state, &EngineStatus::PartitionStatus::state) > 0;
  };
  if (has(PartitionState::on_device) || has(PartitionState::summed)) return stage::kDevice;
  for (const StageRecord& record : engine.under_way) {
    if (record.job.id == job.tag.id) return record.span.stage;
  }
  return job.has_started ? stage::kWait : stage::kQueue;
}

}  // namespace

v1::JobList job_list(const ProverState& state) {
  const EngineStatus engine = state.engine.status();
  const std::deque<RecentJobs::Entry> recent = state.recent_jobs.latest_first();
  v1::JobList list;
  for (const EngineStatus::JobStatus& status : engine.jobs) {
    const auto is_it = [&](const RecentJobs::Entry& entry) {
      return entry.job.id == status.tag.id;
    };
    if (std::ranges::any_of(recent, is_it)) continue;  // It ended between the two readings.
    v1::JobList::Job& job = add_job(list, status.tag, seconds_since(status.arrival));
    job.set_state(status.has_started ? "running" : "queued");
    job.set_stage(std::string(stage_of_job(status, engine)));
    job.set_partitions(status.partitions.size());
    job.set_partitions_done(std::ranges::count(status.partitions, PartitionState::done,
                                               &EngineStatus::PartitionStatus::state));
  }
  for (const auto& call : state.held_calls.list()) {
    const auto is_its_job = [&](const auto& job) { return job.tag.label == call->tag.label; };
    if (std::ranges::any_of(engine.jobs, is_its_job)) continue;
    v1::JobList::Job& job = add_job(list, call->tag, seconds_since(call->arrival));
    job.set_state("queued");
    job.set_stage("journal");
  }
  for (const RecentJobs::Entry& entry : recent) {
    v1::JobList::Job& job = add_job(list, entry.job, seconds_since(entry.end - entry.total));
    job.set_state(entry.result);
    job.set_seconds(to_seconds(entry.total));
    job.set_cause(as_utf8(entry.cause));
  }
  return list;
}

v1::KeyList key_list(const EngineStatus& engine) {
  v1::KeyList list;
  for (const EngineStatus::KeyStatus& status : engine.keys) {
    if (status.is_leaving) continue;
    const bool is_idle = status.is_ready && status.users == 0;
    v1::KeyList::Key& key = *list.add_keys();
    key.set_circuit_id(status.circuit.name());
    key.set_card(engine.devices.at(status.device).label());
    key.set_key_form(std::string(form_name(status.form)));
    key.set_state(is_idle ? "idle" : status.is_ready ? "in use" : "loading");
    key.set_bytes(key_bytes(status));
    key.set_host_copy_bytes(status.copy_bytes);
    key.set_idle_seconds(is_idle ? seconds_since(status.last_used) : 0);
  }
  return list;
}

}  // namespace grotto

#include "service/report/introspection.h"

#include <sys/utsname.h>

#include "api/kind_labels.h"
#include "api/message_text.h"
#include "service/build_info.h"

namespace grotto {
namespace {

v1::StageSpan span_message(const StageRecord& record, Clock::time_point daemon_start) {
  v1::StageSpan span;
  span.set_job(record.job.id);
  span.set_request_id(record.job.label);
  span.set_proof_kind(status_label(record.job.kind));
  span.set_stage(std::string(record.span.stage));
  span.set_start(to_seconds(record.span.start - daemon_start));
  span.set_end(to_seconds(record.span.end - daemon_start));
  if (record.partition) span.set_partition(*record.partition);
  if (record.device) span.set_device(*record.device);
  span.set_is_device_work(record.is_device_work);
  if (record.job.origin.miner) span.set_miner(*record.job.origin.miner);
  if (record.job.origin.sector) span.set_sector(*record.job.origin.sector);
  return span;
}

std::string why_idle(const DeviceStatus& device) {
  if (device.service != Service::serving) return std::string(service_name(device.service));
  return device.is_paused ? "paused" : "";
}

}  // namespace

v1::Timeline timeline_message(const ProverState& state) {
  v1::Timeline message;
  const EngineStatus engine = state.engine.status();
  const std::vector<StageRecord> ended = state.timeline.records();
  const Clock::time_point now = Clock::now();
  for (const DeviceStatus& device : engine.devices) {
    message.add_devices(device.name);
    message.add_device_numbers(device.ordinal);
    message.add_device_states(why_idle(device));
  }
  for (const StageRecord& record : ended) *message.add_spans() = span_message(record, state.start);
  for (const StageRecord& record : stages_until(now, engine, ended))
    *message.add_under_way() = span_message(record, state.start);
  for (const History::Failure& failure : state.history.failures()) {
    if (!failure.ends_job) continue;
    v1::UnprovedJob& job = *message.add_unproved_jobs();
    job.set_job(failure.job.id);
    job.set_end(to_seconds(failure.time - state.start));
    job.set_result(failure.result);
    job.set_cause(as_utf8(failure.message));
  }
  utsname machine{};
  uname(&machine);
  message.set_host(as_utf8(machine.nodename));
  message.set_start_date(to_seconds(state.start_date.time_since_epoch()));
  message.set_now(to_seconds(now - state.start));
  message.set_version(build_version());
  message.set_commit(build_commit());
  message.set_peak_host_bytes(state.peak_memory.bytes());
  return message;
}

v1::ReadinessReport readiness_message(const Readiness& readiness,
                                      std::span<const DeviceStatus> devices) {
  v1::ReadinessReport message;
  message.set_ready(readiness.is_ready());
  for (const std::string& obstacle : readiness.obstacles) message.add_obstacles(as_utf8(obstacle));
  for (const std::string& notice : readiness.notices) message.add_notices(as_utf8(notice));
  for (const CircuitReadiness& circuit : readiness.circuits) {
    v1::ReadinessReport::Circuit& entry = *message.add_circuits();
    entry.set_circuit_id(circuit.id.name());
    entry.set_state(std::string(circuit.state_name()));
    entry.set_reason(as_utf8(circuit.reason));
    entry.set_fix(as_utf8(circuit.fix));
    entry.set_expected(circuit.is_expected);
  }
  for (const DeviceStatus& device : devices) {
    v1::ReadinessReport::Device& entry = *message.add_devices();
    entry.set_label(device.label());
    entry.set_name(device.name);
    entry.set_pci_address(device.pci_address);
    entry.set_uuid(device.uuid);
    entry.set_service(std::string(service_name(device.service)));
    entry.set_paused(device.is_paused);
  }
  message.set_why_on_cpu(as_utf8(readiness.why_on_cpu));
  message.set_development_keys(readiness.allows_development_keys);
  message.set_paused(readiness.is_paused);
  for (const std::string& pause : readiness.pauses) message.add_pauses(pause);
  message.set_version(build_version());
  message.set_commit(build_commit());
  return message;
}

v1::LotusStatus lotus_message(const LotusStatus& status) {
  v1::LotusStatus message;
  for (const LotusStatus::Miner& miner : status.miners) {
    v1::LotusStatus::Miner& entry = *message.add_miners();
    entry.set_name(miner.name);
    if (miner.actor) entry.set_actor(*miner.actor);
    for (const auto& [role, registration] : miner.registrations) {
      v1::LotusStatus::Registration& its_role = *entry.add_registrations();
      its_role.set_role(std::string(role_name(role)));
      its_role.set_registered(registration.is_registered);
      its_role.set_detail(as_utf8(registration.detail));
    }
    entry.set_unanswered_calls(miner.unanswered_calls);
    entry.set_skipped_sectors(miner.skipped_sectors);
    message.mutable_registrations()->MergeFrom(entry.registrations());
  }
  message.set_unanswered_calls(status.unanswered_calls());
  message.set_skipped_sectors(status.skipped_sectors());
  message.set_unclaimed_calls(status.unclaimed_calls);
  return message;
}

}  // namespace grotto

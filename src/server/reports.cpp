#include "server/reports.h"

#include "api/kind_labels.h"

namespace grotto {

cuzk::v1::AwaitProofResponse outcome_message(const std::string& job_id, const Outcome& outcome) {
  using Response = cuzk::v1::AwaitProofResponse;
  Response message;
  message.set_job_id(job_id);
  message.set_status(std::array{Response::COMPLETED, Response::FAILED, Response::CANCELLED}.at(
      static_cast<size_t>(outcome.status)));
  message.set_proof(std::string(as_text(outcome.proof)));
  if (outcome.error) message.set_error_message(describe_failure(*outcome.error));
  message.set_queue_wait_ms(to_milliseconds(outcome.timings.queue));
  message.set_srs_load_ms(to_milliseconds(outcome.timings.key_load));
  message.set_synthesis_ms(to_milliseconds(outcome.timings.synthesis));
  message.set_gpu_compute_ms(to_milliseconds(outcome.timings.device));
  message.set_total_ms(to_milliseconds(outcome.timings.total));
  return message;
}

cuzk::v1::GetStatusResponse status_message(const ProverState& state) {
  const Snapshot snapshot = state.snapshot();
  cuzk::v1::GetStatusResponse message;
  for (size_t i = 0; i < snapshot.devices.size(); ++i) {
    auto& gpu = *message.add_gpus();
    const DeviceStatus& device = snapshot.devices[i];
    gpu.set_ordinal(device.ordinal);
    // cuzk's message has no field for this, and its tools would show the card as idle.
    gpu.set_name(!device.is_in_trouble()
                     ? device.name
                     : fmt::format("{} ({})", device.name, service_name(device.service)));
    gpu.set_vram_total_bytes(device.total_bytes);
    gpu.set_vram_free_bytes(device.free_bytes);
    if (const auto running = snapshot.running_on(i); !running.empty()) {
      gpu.set_current_job_id(running[0].job->tag.label);
      gpu.set_current_proof_kind(status_label(running[0].job->tag.kind));
    }
  }
  for (const auto& key : snapshot.engine.keys) {
    if (!key.is_ready) continue;
    auto& srs = *message.add_loaded_srs();
    srs.set_circuit_id(key.circuit.name());
    srs.set_size_bytes(key_bytes(key));
    srs.set_ref_count(key.users);
  }
  for (const ProofKind kind : kProofKinds) {
    cuzk::v1::QueueStatus queue;
    queue.set_proof_kind(status_label(kind));
    queue.set_pending(snapshot.count_jobs(kind, false));
    queue.set_in_progress(snapshot.count_jobs(kind, true));
    if (queue.pending() + queue.in_progress() > 0) *message.add_queues() = queue;
  }

  const Metrics::Totals totals = state.metrics.totals();
  message.set_total_proofs_completed(Metrics::Totals::sum(totals.completed));
  message.set_total_proofs_failed(Metrics::Totals::sum(totals.failed));
  message.set_uptime_seconds(to_milliseconds(snapshot.uptime) / 1000);
  message.set_pinned_memory_bytes(snapshot.engine.host_reserved);
  message.set_pinned_memory_limit_bytes(snapshot.engine.host_budget);
  return message;
}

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
  return span;
}

v1::Timeline timeline_message(const ProverState& state) {
  v1::Timeline message;
  for (const DeviceInfo& device : state.engine.status().devices) message.add_devices(device.name);
  for (const StageRecord& record : state.timeline.records())
    *message.add_spans() = span_message(record, state.start);
  message.set_now(seconds_since(state.start));
  message.set_peak_host_bytes(state.peak_memory.bytes());
  return message;
}

std::string describe_failure(const Error& error) {
  constexpr std::array kAdvice{"invalid input", "not supported", "bad parameter file", "try again",
                               "try again"};
  return fmt::format("{}: {}", kAdvice.at(static_cast<size_t>(error.cause())), error.what());
}

}  // namespace grotto

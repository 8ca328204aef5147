#include "frontends/grpc/status_message.h"

#include "api/kind_labels.h"

namespace grotto {
namespace {

// cuzk's message has no field for a card's trouble or a pause, so its tools would show it as idle.
std::string name_with_state(const DeviceStatus& device, const EngineStatus& engine) {
  if (device.is_in_trouble())
    return fmt::format("{} ({})", device.name, service_name(device.service));
  if (device.is_paused) return device.name + " (paused)";
  return engine.is_paused ? device.name + " (sealing is paused)" : device.name;
}

}  // namespace

cuzk::v1::GetStatusResponse status_message(const ProverState& state) {
  const Snapshot snapshot = state.snapshot();
  cuzk::v1::GetStatusResponse message;
  for (size_t i = 0; i < snapshot.devices.size(); ++i) {
    auto& gpu = *message.add_gpus();
    const DeviceStatus& device = snapshot.devices[i];
    gpu.set_ordinal(device.ordinal);
    gpu.set_name(name_with_state(device, snapshot.engine));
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

}  // namespace grotto

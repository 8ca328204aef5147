#include "service/prover_state.h"

namespace grotto {
namespace {

EngineSettings settings_of(const Config& config) {
  EngineSettings settings = config.engine;
  settings.host_budget = config.host_budget();
  return settings;
}

DeviceNumbers numbers_of(const Backends& devices) {
  DeviceNumbers numbers;
  for (const auto& device : devices) numbers.push_back(device->info().ordinal);
  return numbers;
}

}  // namespace

Machine Machine::of(const Config& config) {
  return {Catalog::filecoin(config.keys()),
          in_context("gpus.devices", [&] { return open_devices(config.devices); })};
}

ProverState::ProverState(const Config& config, Machine machine)
    : settings(settings_of(config)),
      log(config.log_level, config.log_format, config.log_timeline, config.log_stream,
          numbers_of(machine.devices)),
      metrics(numbers_of(machine.devices)),
      history(numbers_of(machine.devices)),
      readiness(config, lotus),
      engine(std::move(machine.catalog), std::move(machine.devices), settings,
             {&log, &metrics, &timeline, &history, &recent_jobs, &readiness}) {
  set_gates(config);
}

void ProverState::set_gates(const Config& config) {
  grpc_gate.set(config.allow, "daemon.allow");
  if (config.status_allow.empty()) return status_gate.set(config.allow, "daemon.allow");
  status_gate.set(config.status_allow, "daemon.status_allow");
}

Snapshot ProverState::snapshot() const {
  const EngineStatus status = engine.status();
  return {status,
          engine.devices(),
          settings,
          Clock::now() - start,
          peak_memory.bytes(),
          log.dropped_lines(),
          lotus.read(),
          readiness.judge(status)};
}

Listener::OnFault ProverState::listener_watch() {
  return [this](const std::string& address, const std::string& fault) {
    readiness.set_listener_fault(address, fault);
    if (fault.empty()) return log.info(address + " takes callers again");
    log.error(fmt::format("{} takes no callers: {}", address, fault));
  };
}

void ProverState::report_refusal(const JobTag& request, const Error& error) {
  metrics.count_refusal(request, error.cause());
  log.refused(request, error);
  history.refused(request, error);
}

void ProverState::report_refusal_without_kind(const std::string& label, const std::string& caller,
                                              const Error& error) {
  metrics.count_refusal_without_kind();
  log.refused_without_kind(label, caller, error);
  history.refused_without_kind(label, error);
}

}  // namespace grotto

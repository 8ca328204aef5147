#include "server/prover_state.h"

namespace grotto {
namespace {

EngineSettings settings_of(const Config& config) {
  EngineSettings settings = config.engine;
  settings.host_budget = config.host_budget();
  return settings;
}

}  // namespace

Machine Machine::of(const Config& config) {
  return {Catalog::filecoin(config.keys()),
          in_context("gpus.devices", [&] { return open_devices(config.devices); })};
}

ProverState::ProverState(const Config& config, Machine machine)
    : settings(settings_of(config)),
      log(config.log_level, config.log_format, config.log_timeline),
      metrics(machine.devices.size()),
      registry(config.result_ttl),
      engine(std::move(machine.catalog), std::move(machine.devices), settings,
             {&log, &metrics, &timeline, &history}) {}

Snapshot ProverState::snapshot() const {
  return {engine.status(), engine.devices(), settings, Clock::now() - start, peak_memory.bytes()};
}

}  // namespace grotto

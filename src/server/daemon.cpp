#include "server/daemon.h"

#include <fmt/format.h>
#include <unistd.h>

#include "backend/cuda/cuda_backend.h"

namespace grotto {
namespace {

constexpr unsigned kSecondsToClose = 20;

std::string why_on_cpu(const DeviceChoice& choice) {
  if (!choice.use_gpus) return "--cpu or gpus.enabled turns the GPUs off";
  const cuda::Absence absence = cuda::why_no_gpu();
  return absence.reason + "; " + absence.fix;
}

void report_keys(const KeyDirectory& keys, const Log& log) {
  std::vector<std::string> served;
  for (const CircuitId& id : CircuitId::all()) {
    std::error_code unreadable;
    if (!std::filesystem::exists(keys.params_path(id), unreadable)) {
      log.info(fmt::format("cannot serve {}: {} is missing", id.name(),
                           keys.params_path(id).filename().string()));
      continue;
    }
    try {
      keys.open(id);
      served.push_back(id.name());
    } catch (const Error& error) {
      log.warn(fmt::format("cannot serve {}: {}", id.name(), error.what()));
    }
  }
  if (served.empty()) {
    log.warn(fmt::format("no circuit can be served: {} has no usable parameter file",
                         keys.path().string()));
  } else {
    log.info(fmt::format("can serve {} from {}", fmt::join(served, ", "), keys.path().string()));
  }
}

}  // namespace

Daemon::Daemon(const Config& config, Machine machine)
    : grace_(config.shutdown_grace), state_(config, std::move(machine)) {
  grpc_.emplace(config, state_);
  if (!grpc_->tls_address().empty())
    log().info(fmt::format("TLS clients are served on {}", grpc_->tls_address()));
  if (!config.status_listen.empty()) {
    // Proofs matter more than reports on them, so this failure does not stop the daemon.
    try {
      log().info(fmt::format("status pages are on port {}", http_.emplace(config, state_).port()));
    } catch (const Error& error) {
      log().warn(fmt::format("daemon.status_listen: {}", error.what()));
    }
  }
  report_setup(config);
  start_preloading(config.preload);
}

Daemon::~Daemon() {
  grace_ = {};
  stop();
}

void Daemon::run(const std::function<bool()>& is_told_to_stop) {
  while (!state_.engine.breakdown() && !is_told_to_stop()) {
  }
  const std::optional<Error> breakdown = state_.engine.breakdown();
  if (breakdown) {
    log().error(fmt::format("the daemon must be started again: {}", breakdown->what()));
    // A status call that the driver never answers would keep the servers from closing.
    alarm(static_cast<unsigned>(to_seconds(grace_)) + kSecondsToClose);
  }
  log().info(fmt::format("stopping: accepted jobs have {:g} s to finish", to_seconds(grace_)));
  const bool has_ended = stop();
  log().info("stopped");
  // Every caller has its answer, and work that cannot be interrupted is not worth waiting for.
  if (breakdown || !has_ended) std::quick_exit(breakdown ? 1 : 0);
}

bool Daemon::stop() {
  if (grpc_) grpc_->report_not_serving();
  const bool has_ended = state_.engine.stop(grace_);
  grpc_.reset();
  http_.reset();
  return has_ended;
}

void Daemon::report_setup(const Config& config) const {
  for (const std::string& note : config.notes) log().info(note);
  for (const std::string& warning : config.warnings) log().warn(warning);
  for (const std::string& exposure : config.exposures()) log().warn(exposure);
  for (const DeviceInfo& device : state_.engine.status().devices) {
    if (device.is_gpu()) {
      log().info(
          fmt::format("{}: {}, {}", device.label(), device.name, format_size(device.total_bytes)));
    } else {
      log().warn(
          fmt::format("no GPU is in use ({}): only small sectors will prove in good time: {}",
                      device.name, why_on_cpu(config.devices)));
    }
  }
  log().info(fmt::format("the host memory budget is {}", format_size(state_.settings.host_budget)));
  if (config.dev_params)
    log().warn("development keys are allowed: the chain rejects proofs made with them");
  report_keys(config.keys(), log());
}

void Daemon::start_preloading(const std::vector<CircuitId>& circuits) {
  for (const CircuitId& id : circuits) {
    preload_watchers_.emplace_back([this, id, ticket = state_.engine.preload(id)] {
      const Outcome& outcome = ticket.outcome.get();
      if (outcome.error) {
        log().warn(fmt::format("cannot preload {}: {}", id.name(), outcome.error->what()));
      } else {
        log().info(
            fmt::format("preloaded {} in {:.1f} s", id.name(), to_seconds(outcome.timings.total)));
      }
    });
  }
}

}  // namespace grotto

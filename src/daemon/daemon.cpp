#include "daemon/daemon.h"

#include <fmt/format.h>
#include <unistd.h>

#include "daemon/reload_plan.h"

namespace grotto {
namespace {

constexpr unsigned kSecondsToClose = 20;

// Past the grace period, for the WinningPoSts that came at its very end.
constexpr auto kTimeForLastWinningPosts = std::chrono::seconds(10);

// A socket that nobody accepts from would leave its callers waiting for ever.
void check_passed_sockets(const Config& config) {
  std::vector<std::string> addresses{config.listen, config.status_listen, config.tls.listen};
  for (const LotusConfig& table : config.lotus) addresses.push_back(table.listen);
  const std::vector<std::string> strays = Listener::passed_but_not_among(addresses);
  if (strays.empty()) return;
  throw bad_input(
      "systemd passed a socket on {}, which is no `listen` address of the configuration",
      strays.front());
}

}  // namespace

Daemon::Daemon(const Config& config, Machine machine)
    : started_with_(config), state_(config, std::move(machine)) {
  check_passed_sockets(config);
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
  key_watcher_.emplace(config, state_);
  lotus_.apply(config);
}

Daemon::~Daemon() {
  if (grpc_) drain([] { return Order::stop_now; });
  close();
}

void Daemon::run(const AwaitOrder& await_order, const ReadConfig& read_config) {
  while (!state_.engine.breakdown()) {
    const Order order = await_order();
    if (order == Order::drain || order == Order::stop_now) break;
    if (order == Order::reload) reload(read_config);
  }
  const std::optional<Error> breakdown = state_.engine.breakdown();
  if (breakdown) {
    log().error(fmt::format("the daemon must be started again: {}", breakdown->what()));
    // A status call that the driver never answers would keep the servers from closing.
    alarm(static_cast<unsigned>(to_seconds(grace_)) + kSecondsToClose);
  }
  log().info(fmt::format("stopping: accepted jobs have {:g} s to finish", to_seconds(grace_)));
  drain(await_order);
  const bool has_ended = close();
  log().info("stopped");
  // Every caller has its answer, and work that cannot be interrupted is not worth waiting for.
  if (breakdown || !has_ended) std::quick_exit(breakdown ? 1 : 0);
}

void Daemon::reload(const ReadConfig& read_config) {
  Config config;
  ReloadPlan plan;
  try {
    config = read_config();
    plan = ReloadPlan::make(started_with_, config);
    lotus_.apply(config);  // The last step that can fail, and the first that changes anything.
  } catch (const std::exception& error) {
    return log().error(fmt::format("the reload changed nothing: {}", error.what()));
  }
  state_.log.set_level(config.log_level);
  if (plan.takes_allow_lists) state_.set_gates(config);
  if (plan.tls) grpc_->replace_tls(std::move(*plan.tls));

  // The folder is free to change until the journal is opened.
  if (const auto folder = lotus_.journal_folder(); folder.empty() || folder == config.state_dir)
    plan.keys_that_need_restart.erase("daemon.state_dir");
  for (const std::string& warning : plan.warnings) log().warn(warning);
  for (const std::string& key : plan.keys_that_need_restart)
    log().warn(fmt::format("{} has changed, which takes a restart", key));
  log().info("the configuration was reloaded");
}

void Daemon::drain(const AwaitOrder& await_order) {
  Engine& engine = state_.engine;
  bool is_hurried = false;
  const auto wait_while = [&](Clock::time_point end, const auto& is_busy) {
    while (!is_hurried && is_busy() && Clock::now() < end)
      is_hurried = await_order() == Order::stop_now;
  };
  const auto is_reading_sectors = [&] { return lotus_.is_reading_sectors(); };

  const Clock::time_point end = Clock::now() + grace_;
  grpc_->report_not_serving();
  lotus_.drain();
  wait_while(end, is_reading_sectors);
  engine.begin_drain();
  wait_while(end, [&] { return is_reading_sectors() || engine.has_jobs(); });
  engine.end_drain();
  wait_while(Clock::now() + kTimeForLastWinningPosts, [&] { return engine.has_jobs(); });
  if (engine.has_jobs()) engine.stop({});
}

// The engine takes WinningPoSts until gRPC has sent its callers away, so none is refused.
bool Daemon::close() {
  grpc_.reset();
  bool has_ended = state_.engine.stop({});
  has_ended &= lotus_.close();
  has_ended &= key_watcher_->stop();
  http_.reset();
  return has_ended;
}

void Daemon::report_setup(const Config& config) const {
  log().started();
  for (const std::string& note : config.notes) log().info(note);
  for (const std::string& warning : config.warnings) log().warn(warning);
  for (const std::string& exposure : config.exposures()) log().warn(exposure);
  for (const DeviceInfo& device : state_.engine.status().devices) {
    if (device.is_gpu()) {
      log().info(fmt::format("{}: {}, {}", device.label(), device.full_name(),
                             format_size(device.total_bytes)));
    } else {
      log().warn(
          fmt::format("no GPU is in use ({}): only small sectors will prove in good time: {}",
                      device.name, state_.judge_readiness().why_on_cpu));
    }
  }
  log().info(fmt::format("the host memory budget is {}", format_size(state_.settings.host_budget)));
  if (config.dev_params)
    log().warn("development keys are allowed: the chain rejects proofs made with them");
}

}  // namespace grotto

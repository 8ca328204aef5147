#include <malloc.h>
#include <sys/resource.h>

#include <csignal>

#include "cli/commands.h"
#include "cli/daemon_options.h"
#include "server/config_values.h"
#include "server/daemon.h"

namespace grotto::cli {
namespace {

// Blocked before any thread starts, so that only `has_come` ever receives them.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    for (const int number : {SIGINT, SIGTERM}) sigaddset(&signals_, number);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
  }

  bool has_come() const {
    constexpr timespec kMoment{.tv_nsec = 100'000'000};
    return sigtimedwait(&signals_, nullptr, &kMoment) > 0;
  }

 private:
  sigset_t signals_{};
};

// Left alone, glibc raises these thresholds until each thread's arena may keep 64 MiB that is free,
// which no budget counts.
void give_freed_memory_back() {
  mallopt(M_MMAP_THRESHOLD, 4 * kMiB);
  mallopt(M_TRIM_THRESHOLD, kMiB);
}

// gRPC 1.51 stops listening for good if descriptors run out, and systemd's soft limit is 1,024.
void allow_all_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Serve {
 public:
  explicit Serve(bool as_cuzk) : as_cuzk_(as_cuzk) {}

  void declare(Command command) {
    options_.declare(command, "-c,--config");
    command.option("-l,--listen", listen_, "HOST:PORT or unix://PATH");
    command.option("--log-level", log_level_, "trace, debug, info, warn, error or off");
  }

  void run() const {
    const StopSignals signals;
    give_freed_memory_back();
    allow_all_descriptors();
    const Config config = configure();
    if (config.log_format == LogFormat::json) Log::make_libraries_write_json();
    Daemon daemon(config, Machine::of(config));
    daemon.log().info(fmt::format("{} ready, serving on {}", as_cuzk_ ? "cuzk-daemon" : "grotto",
                                  daemon.address()));
    daemon.run([&] { return signals.has_come(); });
  }

 private:
  Config configure() const {
    Config config = as_cuzk_ ? options_.with_flags(read_as_cuzk()) : options_.config();
    if (listen_) in_context("--listen", [&] { parse_socket_path(config.listen = *listen_); });
    if (log_level_)
      config.log_level = in_context("--log-level", [&] { return parse_log_level(*log_level_); });
    if (const char* filter = std::getenv("RUST_LOG"); as_cuzk_ && filter != nullptr) {
      config.log_level = in_context("RUST_LOG", [&] { return parse_log_level(filter); });
    }
    return config;
  }

  // cuzk has a default file, and does without one that is missing.
  Config read_as_cuzk() const {
    const std::string path = options_.config_path.value_or("/data/zk/cuzk.toml");
    if (std::filesystem::exists(path)) return Config::read(path);
    Config config = Config::of_cuzk();
    config.warnings.push_back(path + " does not exist, so the defaults apply");
    return config;
  }

  bool as_cuzk_;
  DaemonOptions options_;
  std::optional<std::string> listen_;
  std::optional<std::string> log_level_;
};

}  // namespace

void declare_serve(Command command, bool as_cuzk) { command.runs<Serve>(as_cuzk); }

}  // namespace grotto::cli

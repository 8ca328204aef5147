#include <sys/resource.h>

#include "cli/commands.h"
#include "cli/daemon_options.h"
#include "cli/signals.h"
#include "service/config/config_values.h"
#include "service/heap_trimmer.h"

namespace grotto::cli {
namespace {

// Each connection takes a descriptor, and systemd's soft limit is 1,024.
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
    options_.declare(command);
    command.option("-l,--listen", listen_, "HOST:PORT or unix://PATH");
    command.option("--status-listen", status_listen_, "HOST:PORT for the dashboard and /metrics");
    command.option("--log-level", log_level_, "trace, debug, info, warn, error or off");
  }

  void run() const {
    hold_daemon_signals();
    Signals signals;
    const HeapTrimmer heap_trimmer;
    allow_all_descriptors();
    const Config config = configure();
    Daemon daemon(config, Machine::of(config));
    daemon.log().info(fmt::format("{} ready, serving on {}", as_cuzk_ ? "cuzk-daemon" : "grotto",
                                  daemon.address()));
    daemon.run([&] { return signals.await_order(daemon.log()); },
               [&] { return configure_again(config); });
  }

 private:
  Config configure() const {
    Config config = as_cuzk_ ? options_.with_flags(read_as_cuzk()) : options_.config();
    if (listen_) in_context("--listen", [&] { parse_socket_path(config.listen = *listen_); });
    if (status_listen_)
      in_context("--status-listen", [&] { config.set_status_listen(*status_listen_); });
    if (log_level_)
      config.log_level = in_context("--log-level", [&] { return parse_log_level(*log_level_); });
    if (const char* filter = std::getenv("RUST_LOG"); as_cuzk_ && filter != nullptr)
      config.log_level = general_log_level(filter).value_or(config.log_level);
    if (as_cuzk_) config.log_stream = Stream::output;
    return config;
  }

  // A pipe that has been read, or a file that has gone, would give the defaults: no allow-lists.
  Config configure_again(const Config& started) const {
    std::error_code unreadable;
    if (!started.file.empty() && !std::filesystem::is_regular_file(started.file, unreadable))
      throw bad_input("{}: it is missing, or no ordinary file", started.file.string());
    return configure();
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
  std::optional<std::string> status_listen_;
  std::optional<std::string> log_level_;
};

}  // namespace

void declare_serve(Command command, bool as_cuzk) { command.runs<Serve>(as_cuzk); }

}  // namespace grotto::cli

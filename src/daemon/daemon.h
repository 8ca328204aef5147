#pragma once

#include "daemon/key_watcher.h"
#include "frontends/grpc/grpc_server.h"
#include "frontends/http/http_server.h"
#include "frontends/lotus/workers.h"
#include "service/report/library_log.h"

namespace grotto {

// What the operator wants of the daemon.
enum class Order : uint8_t { go_on, reload, drain, stop_now };

// Blocks for a moment, and returns any order that has come meanwhile.
using AwaitOrder = std::function<Order()>;

// Reads the configuration again, and throws if it is bad.
using ReadConfig = std::function<Config()>;

// The engine with its gRPC, HTTP and Lotus front ends. It is listening once constructed, while the
// keys to be preloaded load in the background.
class Daemon {
 public:
  Daemon(const Config& config, Machine machine);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

  const Log& log() const { return state_.log; }
  const std::string& address() const { return grpc_.value().address(); }

  // Serves until it is ordered to stop, or until the engine breaks down. Then it gives the accepted
  // jobs the grace period, answers every caller and stops listening. It returns only after an
  // orderly stop that left no work running: otherwise it ends the process, with status 1 after a
  // breakdown.
  void run(const AwaitOrder& await_order, const ReadConfig& read_config);

 private:
  void reload(const ReadConfig& read_config);
  void drain(const AwaitOrder& await_order);
  bool close();  // Returns whether all work has ended.
  void report_setup(const Config& config) const;

  Config started_with_;
  Clock::duration grace_ = started_with_.shutdown_grace;
  ProverState state_;
  LibraryLog library_log_{state_.log};
  std::optional<GrpcServer> grpc_;
  std::optional<HttpServer> http_;
  std::optional<KeyWatcher> key_watcher_;
  lotus::Workers lotus_{state_};
};

}  // namespace grotto

#pragma once

#include "server/grpc_server.h"
#include "server/http_server.h"

namespace grotto {

// It is listening once constructed. Keys load behind that.
class Daemon {
 public:
  Daemon(const Config& config, Machine machine);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

  const Log& log() const { return state_.log; }
  const std::string& address() const { return grpc_.value().address(); }

  // Serves until `is_told_to_stop`, which should block for a moment, or until the engine breaks
  // down. Then it gives the accepted jobs the grace period, answers every caller and stops
  // listening. It returns only after an orderly stop that left no work running: otherwise it ends
  // the process, with status 1 after a breakdown.
  void run(const std::function<bool()>& is_told_to_stop);

 private:
  bool stop();  // Returns whether all work has ended.
  void report_setup(const Config& config) const;
  void start_preloading(const std::vector<CircuitId>& circuits);

  Clock::duration grace_;
  ProverState state_;
  std::optional<GrpcServer> grpc_;
  std::optional<HttpServer> http_;
  std::vector<std::jthread> preload_watchers_;
};

}  // namespace grotto

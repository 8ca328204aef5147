#pragma once

#include "server/grpc_server.h"
#include "server/http_server.h"

namespace grotto {

// It is listening once constructed. Keys load behind that.
class Daemon {
 public:
  explicit Daemon(const Config& config);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

  const Log& log() const { return state_.log; }
  const std::string& address() const { return grpc_.value().address(); }

  // Admits nothing more, gives the accepted jobs the grace period, answers every caller and stops
  // listening. Returns whether all work has ended; if not, destruction would wait for it.
  bool stop();

 private:
  void report_setup(const Config& config) const;
  void start_preloading(const std::vector<CircuitId>& circuits);

  Clock::duration grace_;
  ProverState state_;
  std::optional<GrpcServer> grpc_;
  std::optional<HttpServer> http_;
  std::vector<std::jthread> preload_watchers_;
};

}  // namespace grotto

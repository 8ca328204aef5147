#pragma once

#include <thread>

#include "server/prover_state.h"

namespace httplib {
class Server;
}

namespace grotto {

// Serves the dashboard, /status, /metrics and /healthz from construction to destruction.
class HttpServer {
 public:
  HttpServer(const Config& config, ProverState& state);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  int port() const { return port_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  int port_;
  std::jthread thread_;
};

}  // namespace grotto

#pragma once

#include "service/net/http_port.h"
#include "service/prover_state.h"

namespace grotto {

// Serves the dashboard, /status, /metrics, /healthz and /readyz from construction to destruction.
class HttpServer {
 public:
  HttpServer(const Config& config, ProverState& state);

  int port() const;

 private:
  Exchange::Reply answer(const Exchange& exchange);
  Exchange::Reply page_for(const Exchange& exchange) const;

  ProverState& state_;
  std::filesystem::path params_dir_;
  HttpPort port_;
};

}  // namespace grotto

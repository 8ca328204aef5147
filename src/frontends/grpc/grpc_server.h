#pragma once

#include "service/net/credentials.h"
#include "service/prover_state.h"

namespace grotto {

// Serves cuzk's service, Grotto's own, health and reflection from construction to destruction.
class GrpcServer {
 public:
  GrpcServer(const Config& config, ProverState& state);
  GrpcServer(const GrpcServer&) = delete;
  GrpcServer& operator=(const GrpcServer&) = delete;
  ~GrpcServer();  // Gives the calls under way a moment to send their answers.

  // With the port that was chosen, if it was given as 0.
  const std::string& address() const { return address_; }
  const std::string& tls_address() const { return tls_address_; }  // Empty without TLS.

  void replace_tls(TlsSecrets secrets);  // There must be a TLS port.
  void report_not_serving();

 private:
  struct Parts;

  std::string address_;
  std::string tls_address_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace grotto

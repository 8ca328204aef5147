// Who may use the TLS port. A caller needs all that is configured: a certificate, and the token.
#pragma once

#include <grpcpp/security/server_credentials.h>

#include "service/net/credentials.h"
#include "service/net/denials.h"

namespace grotto {

// Gives gRPC the port's certificates, and checks each call's token. It must outlive the server.
class TlsGuard {
 public:
  TlsGuard(TlsSecrets secrets, Denials& denials)
      : secrets_(std::move(secrets)), denials_(denials) {}

  // Whether they ask callers for a certificate is settled now, and `replace` cannot change it.
  std::shared_ptr<grpc::ServerCredentials> make_credentials();

  // The certificates count from the next handshake, and the token from the next call.
  void replace(TlsSecrets secrets);

 private:
  struct Callbacks;

  bool admits(std::string_view path, std::string_view authorization);

  std::mutex mutex_;
  TlsSecrets secrets_;
  bool has_grpc_fetched_them_ = false;
  Denials& denials_;
};

}  // namespace grotto

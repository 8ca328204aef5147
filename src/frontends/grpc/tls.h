// Who may use the TLS port. A caller needs all that is configured: a certificate, and the token.
#pragma once

#include <grpcpp/security/server_credentials.h>
#include <openssl/types.h>

#include "service/config.h"
#include "service/denials.h"

namespace grotto {

using TlsContext = std::shared_ptr<SSL_CTX>;

// For the relay, which ends TLS and checks callers' certificates. Reads the files.
TlsContext make_tls_context(const TlsConfig& tls);

// For gRPC, which gets the TLS port's connections decrypted and checks each call's token.
std::shared_ptr<grpc::ServerCredentials> token_credentials(const TlsConfig& tls, Denials& denials);

}  // namespace grotto

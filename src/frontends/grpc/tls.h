// Who may use the TLS port. A caller needs all that is configured: a certificate, and the token.
#pragma once

#include <grpcpp/security/server_credentials.h>

#include "service/config/config.h"
#include "service/net/denials.h"

namespace grotto {

// Reads the files, and names the setting if one is unfit.
std::shared_ptr<grpc::ServerCredentials> tls_credentials(const TlsConfig& tls, Denials& denials);

}  // namespace grotto

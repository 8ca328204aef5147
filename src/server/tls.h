#pragma once

#include <grpcpp/security/server_credentials.h>

#include "server/config.h"
#include "server/denials.h"

namespace grotto {

// Reads the files. A caller needs all that is set: a certificate from the authority, and the token.
std::shared_ptr<grpc::ServerCredentials> tls_credentials(const TlsConfig& tls, Denials& denials);

}  // namespace grotto

// The files that TLS needs, for the daemon and its clients. They are checked here because gRPC
// would not say which was wrong. Errors name the file.
#pragma once

#include <string>

namespace grotto {

// One or more, in PEM.
std::string read_certificates(const std::string& path);

// In PEM, without a passphrase. It must be the key of the first of the certificates.
std::string read_private_key(const std::string& path, const std::string& certificates);

// Without the white space around it.
std::string read_token(const std::string& path);

}  // namespace grotto

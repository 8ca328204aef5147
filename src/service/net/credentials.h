// The files that TLS needs, for the daemon and its clients. They are checked here because gRPC
// would not say which was wrong. Errors name the file.
#pragma once

#include <string>

#include "service/config/config.h"

namespace grotto {

// The file must hold one or more certificates, in PEM.
std::string read_certificates(const std::string& path);

// The key must be in PEM, have no passphrase, and belong to the first of `certificates`.
std::string read_private_key(const std::string& path, const std::string& certificates);

// Drops any white space around the token.
std::string read_token(const std::string& path);

// What the files of [tls] hold. The last two are empty if they are not configured.
struct TlsSecrets {
  std::string chain;
  std::string key;
  std::string client_ca;
  std::string token;

  // Names the setting if its file is unfit.
  static TlsSecrets read(const TlsConfig& tls);
};

}  // namespace grotto

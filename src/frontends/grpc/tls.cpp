#include "frontends/grpc/tls.h"

#include <openssl/crypto.h>

#include "base/crypto.h"
#include "service/net/credentials.h"

namespace grotto {
namespace {

// Runs on a call's headers, before its request is received, for every service on the port.
class TokenCheck final : public grpc::AuthMetadataProcessor {
 public:
  TokenCheck(const std::string& token, Denials& denials)
      : expected_(sha256({as_bytes("Bearer "), as_bytes(token)})), denials_(denials) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& headers, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    // Load balancers and probes seldom have a way to send a token, and learn nothing here.
    if (value_of(headers, ":path") == "/grpc.health.v1.Health/Check") return grpc::Status::OK;

    // Comparing digests shows nothing of the token, not even its length.
    const Bytes32 given = sha256({as_bytes(value_of(headers, "authorization"))});
    if (CRYPTO_memcmp(given.data(), expected_.data(), given.size()) == 0) return grpc::Status::OK;
    denials_.report(Denial::token, "a call was turned away: its token is missing or wrong");
    return {grpc::StatusCode::UNAUTHENTICATED, "the token is missing or wrong"};
  }

 private:
  static std::string_view value_of(const InputMetadata& headers, const char* name) {
    const auto header = headers.find(name);
    if (header == headers.end()) return {};
    return {header->second.data(), header->second.size()};
  }

  Bytes32 expected_;
  Denials& denials_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> tls_credentials(const TlsConfig& tls, Denials& denials) {
  const std::string chain = in_context("tls.cert", [&] { return read_certificates(tls.cert); });
  const std::string key = in_context("tls.key", [&] { return read_private_key(tls.key, chain); });
  grpc::SslServerCredentialsOptions options(
      tls.client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                            : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_key_cert_pairs.push_back({key, chain});
  if (!tls.client_ca.empty()) {
    options.pem_root_certs =
        in_context("tls.client_ca", [&] { return read_certificates(tls.client_ca); });
  }
  auto credentials = grpc::SslServerCredentials(options);
  if (!tls.token_file.empty()) {
    credentials->SetAuthMetadataProcessor(std::make_shared<TokenCheck>(
        in_context("tls.token_file", [&] { return read_token(tls.token_file); }), denials));
  }
  return credentials;
}

}  // namespace grotto

// gRPC's C++ credentials hold fixed certificates or poll files, so these are made with its C API,
// which asks for them at each handshake.
#include "frontends/grpc/tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <openssl/crypto.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

#include "base/crypto.h"

namespace grotto {
namespace {

// Takes over credentials of the C API. The base class does that itself in the versions of gRPC that
// have grpc/credentials.h.
class AdoptedCredentials final : public grpc::ServerCredentials {
 public:
#if __has_include(<grpc/credentials.h>)
  explicit AdoptedCredentials(grpc_server_credentials* adopted) : ServerCredentials(adopted) {}
#else
  explicit AdoptedCredentials(grpc_server_credentials* adopted)
      : adopted_(adopted, grpc_server_credentials_release) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    throw std::logic_error("adopted credentials have their processor already");
  }

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), adopted_.get());
  }

  std::unique_ptr<grpc_server_credentials, void (*)(grpc_server_credentials*)> adopted_;
#endif
};

std::string_view header_named(std::string_view name, std::span<const grpc_metadata> headers) {
  const auto text_of = [](const grpc_slice& slice) {
    return as_text(ByteView(GRPC_SLICE_START_PTR(slice), GRPC_SLICE_LENGTH(slice)));
  };
  for (const grpc_metadata& header : headers) {
    if (text_of(header.key) == name) return text_of(header.value);
  }
  return {};
}

}  // namespace

struct TlsGuard::Callbacks {
  static grpc_ssl_certificate_config_reload_status fetch_certificates(
      void* guard, grpc_ssl_server_certificate_config** certificates) {
    TlsGuard& self = *static_cast<TlsGuard*>(guard);
    const std::scoped_lock lock(self.mutex_);
    if (std::exchange(self.has_grpc_fetched_them_, true))
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const TlsSecrets& secrets = self.secrets_;
    const grpc_ssl_pem_key_cert_pair ours{secrets.key.c_str(), secrets.chain.c_str()};
    // gRPC 1.51 aborts without authorities, even if it asks no caller for a certificate.
    const std::string& authorities = secrets.client_ca.empty() ? secrets.chain : secrets.client_ca;
    *certificates = grpc_ssl_server_certificate_config_create(authorities.c_str(), &ours, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  // Runs on a call's headers, before its request is received, for every service on the port.
  static void check_token(void* guard, grpc_auth_context* /*context*/, const grpc_metadata* first,
                          size_t count, grpc_process_auth_metadata_done_cb conclude, void* call) {
    const std::span headers(first, count);
    if (static_cast<TlsGuard*>(guard)->admits(header_named(":path", headers),
                                              header_named("authorization", headers)))
      return conclude(call, nullptr, 0, nullptr, 0, GRPC_STATUS_OK, nullptr);
    conclude(call, nullptr, 0, nullptr, 0, GRPC_STATUS_UNAUTHENTICATED,
             "the token is missing or wrong");
  }
};

std::shared_ptr<grpc::ServerCredentials> TlsGuard::make_credentials() {
  grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
      grpc_ssl_server_credentials_create_options_using_config_fetcher(
          secrets_.client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                     : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
          Callbacks::fetch_certificates, this));
  grpc_server_credentials_set_auth_metadata_processor(
      credentials, {.process = Callbacks::check_token, .destroy = nullptr, .state = this});
  return std::make_shared<AdoptedCredentials>(credentials);
}

void TlsGuard::replace(TlsSecrets secrets) {
  const std::scoped_lock lock(mutex_);
  secrets_ = std::move(secrets);
  has_grpc_fetched_them_ = false;
}

bool TlsGuard::admits(std::string_view path, std::string_view authorization) {
  // Load balancers and probes seldom have a way to send a token, and learn nothing here.
  if (path == "/grpc.health.v1.Health/Check") return true;

  std::unique_lock lock(mutex_);
  if (secrets_.token.empty()) return true;
  // Comparing digests shows nothing of the token, not even its length.
  const Bytes32 expected = sha256({as_bytes("Bearer "), as_bytes(secrets_.token)});
  lock.unlock();
  const Bytes32 given = sha256({as_bytes(authorization)});
  if (CRYPTO_memcmp(given.data(), expected.data(), given.size()) == 0) return true;
  denials_.report(Denial::token, "a call was turned away: its token is missing or wrong");
  return false;
}

}  // namespace grotto

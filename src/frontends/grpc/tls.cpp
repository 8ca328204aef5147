#include "frontends/grpc/tls.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/crypto.h"
#include "service/credentials.h"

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

int choose_http2(SSL* /*connection*/, const unsigned char** chosen, unsigned char* chosen_size,
                 const unsigned char* offered, unsigned offered_size, void* /*argument*/) {
  for (unsigned at = 0; at < offered_size; at += 1 + offered[at]) {
    if (as_text(ByteView(offered, offered_size).subspan(at)).starts_with("\2h2")) {
      *chosen = offered + at + 1;
      *chosen_size = offered[at];
      return SSL_TLSEXT_ERR_OK;
    }
  }
  return SSL_TLSEXT_ERR_ALERT_FATAL;
}

void check_openssl(long result, const std::string& path) {
  if (result == 1) return;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  throw bad_input("{}: OpenSSL cannot use it: {}", path, reason != nullptr ? reason : "no reason");
}

std::unique_ptr<BIO, int (*)(BIO*)> reader_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

void for_each_certificate(const std::string& text, const std::function<void(X509*)>& use) {
  const auto reader = reader_of(text);
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr)) {
    const std::unique_ptr<X509, void (*)(X509*)> certificate(next, X509_free);
    use(certificate.get());
  }
  ERR_clear_error();  // Reaching the end of the text counts as an error.
}

void use_identity(SSL_CTX* context, const TlsConfig& tls) {
  std::string chain;
  in_context("tls.cert", [&] {
    chain = read_certificates(tls.cert);
    for_each_certificate(chain, [&, is_first = true](X509* certificate) mutable {
      check_openssl(std::exchange(is_first, false) ? SSL_CTX_use_certificate(context, certificate)
                                                   : SSL_CTX_add1_chain_cert(context, certificate),
                    tls.cert);
    });
  });
  in_context("tls.key", [&] {
    const std::string text = read_private_key(tls.key, chain);
    const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
        PEM_read_bio_PrivateKey(reader_of(text).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
    check_openssl(SSL_CTX_use_PrivateKey(context, key.get()), tls.key);
  });
}

void require_certificate_from(SSL_CTX* context, const std::string& authorities_path) {
  for_each_certificate(read_certificates(authorities_path), [&](X509* authority) {
    check_openssl(X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority),
                  authorities_path);
    check_openssl(SSL_CTX_add_client_CA(context, authority), authorities_path);
  });
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
}

}  // namespace

TlsContext make_tls_context(const TlsConfig& tls) {
  TlsContext owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  if (context == nullptr) throw Error(Cause::host, "OpenSSL cannot set up TLS");
  // HTTP/2 allows only these versions and ciphers (RFC 9113, section 9.2).
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_alpn_select_cb(context, choose_http2, nullptr);
  // Sessions are never resumed, so each connection's certificate is checked afresh.
  SSL_CTX_set_options(context,
                      SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  use_identity(context, tls);
  if (!tls.client_ca.empty())
    in_context("tls.client_ca", [&] { require_certificate_from(context, tls.client_ca); });
  return owner;
}

std::shared_ptr<grpc::ServerCredentials> token_credentials(const TlsConfig& tls, Denials& denials) {
  if (tls.token_file.empty()) return grpc::InsecureServerCredentials();
  // gRPC runs no check of headers under its insecure credentials, and the local ones add only that.
  auto credentials = grpc::experimental::LocalServerCredentials(UDS);
  credentials->SetAuthMetadataProcessor(std::make_shared<TokenCheck>(
      in_context("tls.token_file", [&] { return read_token(tls.token_file); }), denials));
  return credentials;
}

}  // namespace grotto

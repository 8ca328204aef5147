#include "service/net/credentials.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/error.h"
#include "base/os/file.h"

namespace grotto {
namespace {

std::string read_text(const std::string& path) {
  return std::string(without_bom(as_text(read_file(path, kMiB))));
}

// Keeps OpenSSL from asking for a passphrase on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*data*/) { return -1; }

using Input = std::unique_ptr<BIO, int (*)(BIO*)>;

Input input_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

template <class T>
auto parse_pem(const std::string& text, T* (*read)(BIO*, T**, pem_password_cb*, void*),
               void (*release)(T*), std::string_view what) {
  std::unique_ptr<T, void (*)(T*)> value(
      read(input_of(text).get(), nullptr, no_passphrase, nullptr), release);
  if (!value) throw bad_input("it holds no {} in PEM form", what);
  return value;
}

// gRPC would use the certificates that come before a damaged one, and say nothing.
void check_later_certificates(const std::string& text) {
  const Input input = input_of(text);
  size_t sound = 0;
  for (; X509* next = PEM_read_bio_X509(input.get(), nullptr, no_passphrase, nullptr); ++sound)
    X509_free(next);
  const bool has_ended = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!has_ended) throw bad_input("its certificate number {} is damaged", sound + 1);
}

auto first_certificate(const std::string& text) {
  return parse_pem(text, PEM_read_bio_X509, X509_free, "certificate");
}

}  // namespace

std::string read_certificates(const std::string& path) {
  return in_context(path, [&] {
    std::string text = read_text(path);
    first_certificate(text);
    check_later_certificates(text);
    return text;
  });
}

std::string read_private_key(const std::string& path, const std::string& certificates) {
  return in_context(path, [&] {
    std::string text = read_text(path);
    const auto key =
        parse_pem(text, PEM_read_bio_PrivateKey, EVP_PKEY_free, "unencrypted private key");
    if (X509_check_private_key(first_certificate(certificates).get(), key.get()) != 1)
      throw bad_input("it is not the certificate's key");
    return text;
  });
}

std::string read_token(const std::string& path) {
  return in_context(path, [&] {
    constexpr size_t kShortest = 16;
    constexpr size_t kLongest = 1024;
    constexpr std::string_view kSpace = " \t\r\n";
    std::string token = read_text(path);
    token.erase(token.find_last_not_of(kSpace) + 1);
    token.erase(0, token.find_first_not_of(kSpace));
    if (token.size() < kShortest || token.size() > kLongest ||
        !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
      throw bad_input("a token must be {} to {} ASCII characters, with no spaces", kShortest,
                      kLongest);
    }
    return token;
  });
}

TlsSecrets TlsSecrets::read(const TlsConfig& tls) {
  TlsSecrets secrets;
  secrets.chain = in_context("tls.cert", [&] { return read_certificates(tls.cert); });
  secrets.key = in_context("tls.key", [&] { return read_private_key(tls.key, secrets.chain); });
  if (!tls.client_ca.empty()) {
    secrets.client_ca =
        in_context("tls.client_ca", [&] { return read_certificates(tls.client_ca); });
  }
  if (!tls.token_file.empty())
    secrets.token = in_context("tls.token_file", [&] { return read_token(tls.token_file); });
  return secrets;
}

}  // namespace grotto

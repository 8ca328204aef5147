#include "service/net/credentials.h"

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

template <class T>
auto parse_pem(const std::string& text, T* (*read)(BIO*, T**, pem_password_cb*, void*),
               void (*release)(T*), std::string_view what) {
  const std::unique_ptr<BIO, int (*)(BIO*)> input(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  std::unique_ptr<T, void (*)(T*)> value(read(input.get(), nullptr, no_passphrase, nullptr),
                                         release);
  if (!value) throw bad_input("it holds no {} in PEM form", what);
  return value;
}

auto first_certificate(const std::string& text) {
  return parse_pem(text, PEM_read_bio_X509, X509_free, "certificate");
}

}  // namespace

std::string read_certificates(const std::string& path) {
  return in_context(path, [&] {
    std::string text = read_text(path);
    first_certificate(text);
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

}  // namespace grotto

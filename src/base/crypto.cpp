#include "base/crypto.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "base/error.h"

namespace grotto {
namespace {

void check(bool succeeded, std::string_view what) {
  if (!succeeded) throw Error(Cause::host, "OpenSSL cannot provide {}", what);
}

const EVP_MD* fetch_digest(const char* name) {
  const EVP_MD* algorithm = EVP_MD_fetch(nullptr, name, nullptr);
  check(algorithm != nullptr, name);
  return algorithm;
}

Bytes hash_parts(Hasher hasher, std::initializer_list<ByteView> parts) {
  for (const ByteView part : parts) hasher.update(part);
  return hasher.finish();
}

}  // namespace

// Looking an algorithm up takes a lock and longer than a short hash, so it is done once.
Hasher Hasher::sha256() {
  static const EVP_MD* const algorithm = fetch_digest("SHA256");
  return Hasher(algorithm);
}

Hasher Hasher::blake2b_512() {
  static const EVP_MD* const algorithm = fetch_digest("BLAKE2b512");
  return Hasher(algorithm);
}

Hasher::Hasher(const EVP_MD* algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  check(context_ && EVP_DigestInit(context_.get(), algorithm) == 1, "a hash");
}

Hasher& Hasher::update(ByteView bytes) {
  check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "a hash");
  return *this;
}

Bytes Hasher::finish() {
  Bytes digest(EVP_MD_CTX_get_size(context_.get()));
  check(EVP_DigestFinal(context_.get(), digest.data(), nullptr) == 1, "a hash");
  return digest;
}

Bytes32 sha256(std::initializer_list<ByteView> parts) {
  Bytes32 digest{};
  std::ranges::copy(hash_parts(Hasher::sha256(), parts), digest.begin());
  return digest;
}

Bytes blake2b_512(std::initializer_list<ByteView> parts) {
  return hash_parts(Hasher::blake2b_512(), parts);
}

Bytes32 keyed_blake2b_256(ByteView key, std::initializer_list<ByteView> parts) {
  Bytes message;
  for (const ByteView part : parts) append(message, part);
  Bytes32 digest{};
  size_t size = digest.size();
  const std::array options{OSSL_PARAM_construct_size_t(OSSL_MAC_PARAM_SIZE, &size),
                           OSSL_PARAM_construct_end()};
  check(EVP_Q_mac(nullptr, "BLAKE2BMAC", nullptr, nullptr, options.data(), key.data(), key.size(),
                  message.data(), message.size(), digest.data(), digest.size(), nullptr) != nullptr,
        "keyed BLAKE2b");
  return digest;
}

std::array<uint8_t, 64> chacha20_block(const Bytes32& key, const std::array<uint8_t, 12>& nonce,
                                       uint32_t counter) {
  Bytes iv;
  append(iv, little_endian(counter));
  append(iv, nonce);
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(),
                                                                          EVP_CIPHER_CTX_free);
  std::array<uint8_t, 64> block{};
  int written = 0;
  check(
      cipher && EVP_EncryptInit(cipher.get(), EVP_chacha20(), key.data(), iv.data()) == 1 &&
          EVP_EncryptUpdate(cipher.get(), block.data(), &written, block.data(), block.size()) == 1,
      "ChaCha20");
  return block;
}

void fill_with_secret_randomness(std::span<uint8_t> bytes) {
  check(RAND_priv_bytes(bytes.data(), static_cast<int>(bytes.size())) == 1, "random bytes");
}

}  // namespace grotto

// Hashes, stream ciphers and randomness, from OpenSSL.
#pragma once

#include <initializer_list>
#include <memory>

#include "base/bytes.h"

struct evp_md_ctx_st;
struct evp_md_st;

namespace grotto {

class Hasher {
 public:
  static Hasher sha256();
  static Hasher blake2b_512();

  Hasher& update(ByteView bytes);
  Bytes finish();

 private:
  explicit Hasher(const evp_md_st* algorithm);

  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// Each of these hashes the concatenation of `parts`.
Bytes32 sha256(std::initializer_list<ByteView> parts);
Bytes blake2b_512(std::initializer_list<ByteView> parts);
Bytes32 keyed_blake2b_256(ByteView key, std::initializer_list<ByteView> parts);

// Block `counter` of the ChaCha20 key stream of RFC 8439.
std::array<uint8_t, 64> chacha20_block(const Bytes32& key, const std::array<uint8_t, 12>& nonce,
                                       uint32_t counter);

void fill_with_secret_randomness(std::span<uint8_t> bytes);

}  // namespace grotto

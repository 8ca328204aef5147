#include "base/bytes.h"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "base/error.h"

namespace grotto {

std::string to_hex(ByteView bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

Bytes from_hex(std::string_view hex) {
  Bytes bytes(hex.size() / 2);
  if (OPENSSL_hexstr2buf_ex(bytes.data(), bytes.size(), nullptr, std::string(hex).c_str(), 0) !=
      1) {
    throw bad_input("{} is not hexadecimal", quote(hex));
  }
  return bytes;
}

std::string to_base64(ByteView bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()), bytes.data(),
                  static_cast<int>(bytes.size()));
  return text;
}

Bytes from_base64(std::string_view text) {
  Bytes bytes(text.size() / 4 * 3);
  const int size =
      EVP_DecodeBlock(bytes.data(), as_bytes(text).data(), static_cast<int>(text.size()));
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  if (size < padding) throw bad_input("not valid base64");
  bytes.resize(size - padding);
  return bytes;
}

std::string format_size(uint64_t bytes) {
  const auto in = [&](uint64_t unit) {
    return static_cast<double>(bytes) / static_cast<double>(unit);
  };
  if (bytes >= kGiB) return fmt::format("{:.1f} GiB", in(kGiB));
  if (bytes >= kMiB) return fmt::format("{:.1f} MiB", in(kMiB));
  return fmt::format("{} bytes", bytes);
}

ByteView ByteReader::take(size_t count) {
  if (count > remaining()) {
    throw bad_input("truncated: {} bytes are needed at offset {}, but only {} remain", count,
                    position_, remaining());
  }
  position_ += count;
  return data_.subspan(position_ - count, count);
}

}  // namespace grotto

#include "base/bytes.h"

#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "base/error.h"
#include "base/parallel.h"

namespace grotto {

std::string to_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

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

LargeArray<uint8_t> from_base64(std::string_view text) {
  const auto invalid = [] { return bad_input("not valid base64"); };
  constexpr std::string_view kSpace = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  if (text.empty()) return {};
  text.remove_prefix(text.find_first_not_of(kSpace));
  if (text.size() % 4 != 0) throw invalid();

  const size_t padding = text.ends_with("==") ? 2 : static_cast<size_t>(text.ends_with('='));
  const auto decode = [&](size_t first_group, size_t end_group, uint8_t* to) {
    const auto groups = static_cast<int>(end_group - first_group);
    const auto letters = text.substr(0, text.size() - padding).substr(4 * first_group, 4 * groups);
    if (letters.find('=') != std::string_view::npos ||
        EVP_DecodeBlock(to, &as_bytes(text)[4 * first_group], 4 * groups) != 3 * groups) {
      throw invalid();
    }
  };

  // OpenSSL decodes padding as zeros, wherever it is, so the last group goes by way of a buffer.
  const size_t whole_groups = text.size() / 4 - 1;
  const size_t last_size = 3 - padding;
  LargeArray<uint8_t> bytes(3 * whole_groups + last_size);
  parallel_ranges(whole_groups, kMiB / 4,
                  [&](size_t begin, size_t end) { decode(begin, end, &bytes[3 * begin]); });
  std::array<uint8_t, 3> last{};
  decode(whole_groups, whole_groups + 1, last.data());
  std::copy_n(last.begin(), last_size, &bytes[3 * whole_groups]);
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

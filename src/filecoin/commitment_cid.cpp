#include "filecoin/commitment_cid.h"

#include "base/error.h"
#include "filecoin/vanilla.h"

namespace grotto {
namespace {

// RFC 4648's, in lower case and with no padding. Nothing if a letter is not in it.
Bytes from_base32(std::string_view letters) {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz234567";
  Bytes bytes;
  uint32_t bits = 0;
  unsigned bit_count = 0;
  for (const char letter : letters) {
    const size_t digit = kAlphabet.find(letter);
    if (digit == std::string_view::npos) return {};
    bits = bits << 5 | digit;
    bit_count += 5;
    if (bit_count < 8) continue;
    bit_count -= 8;
    bytes.push_back(static_cast<uint8_t>(bits >> bit_count));
  }
  return bytes;
}

}  // namespace

Fr commitment_in_cid(std::string_view cid, std::string_view what) {
  constexpr size_t kLongest = 100;
  const Bytes bytes =
      cid.starts_with('b') && cid.size() <= kLongest ? from_base32(cid.substr(1)) : Bytes();
  // Four varints come before the digest: the version, the codec, the hash and the digest's length.
  const ByteView head = ByteView(bytes).first(left_after(bytes.size(), sizeof(Bytes32)));
  const auto ends_a_varint = [](uint8_t byte) { return byte < 0x80; };
  if (std::ranges::count_if(head, ends_a_varint) != 4 || head.front() != 1 ||
      head.back() != sizeof(Bytes32) || !ends_a_varint(head[head.size() - 2])) {
    throw bad_input("{} is {}, which is not the CID of a commitment", what, quote(cid));
  }
  return decode_element(ByteView(bytes).last(sizeof(Bytes32)), what);
}

}  // namespace grotto

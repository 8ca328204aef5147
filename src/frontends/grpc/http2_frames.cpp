#include "frontends/grpc/http2_frames.h"

#include <utility>

namespace grotto::http2 {
namespace {

constexpr size_t kHeaderSize = 9;

Header decode_header(std::string_view bytes) {
  return {.length = read_big_endian(bytes.substr(0, 3)),
          .type = static_cast<Type>(bytes[3]),
          .flags = static_cast<uint8_t>(bytes[4]),
          .stream = read_big_endian(bytes.substr(5)) & INT32_MAX};
}

std::string encode_header(const Header& header) {
  return big_endian(header.length).substr(1) + static_cast<char>(header.type) +
         static_cast<char>(header.flags) + big_endian(header.stream);
}

}  // namespace

uint32_t read_big_endian(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

std::string big_endian(uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

void Reader::feed(std::string_view bytes, const std::function<void(const Piece&)>& hear) {
  while (!bytes.empty()) {
    const std::string_view of_header = bytes.substr(0, kHeaderSize - header_bytes_.size());
    header_bytes_ += of_header;
    bytes.remove_prefix(of_header.size());
    if (header_bytes_.size() < kHeaderSize) return;

    const Header header = decode_header(header_bytes_);
    const Piece piece{header, offset_, bytes.substr(0, header.length - offset_)};
    if (piece.bytes.empty() && !piece.is_last()) return;
    bytes.remove_prefix(piece.bytes.size());
    offset_ = piece.is_last() ? 0 : offset_ + piece.bytes.size();
    if (piece.is_last()) header_bytes_.clear();
    hear(piece);
  }
}

void Writer::forward(const Piece& piece) {
  const Header& header = piece.header;
  if (piece.is_first()) pending_ += encode_header(header);
  pending_ += piece.bytes;
  const bool has_headers = header.type == Type::headers || header.type == Type::continuation;
  may_insert_ = piece.is_last() && (!has_headers || header.has(kEndHeaders));
  if (may_insert_) pending_ += std::exchange(held_back_, {});
}

void Writer::insert(Type type, uint8_t flags, uint32_t stream, std::string_view payload) {
  std::string& queue = may_insert_ ? pending_ : held_back_;
  queue += encode_header({payload.size(), type, flags, stream});
  queue += payload;
}

void Writer::mark_sent(size_t count) {
  pending_.erase(0, count);
  if (pending_.empty()) pending_.shrink_to_fit();  // An idle connection holds no buffer.
}

}  // namespace grotto::http2

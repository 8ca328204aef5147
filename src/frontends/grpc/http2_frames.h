// As much of HTTP/2's framing (RFC 9113, sections 4 and 6) as the relay needs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace grotto::http2 {

enum class Type : uint8_t { data = 0, headers = 1, reset = 3, window_update = 8, continuation = 9 };

inline constexpr uint8_t kEndStream = 0x1;
inline constexpr uint8_t kEndHeaders = 0x4;
inline constexpr uint8_t kPadded = 0x8;
inline constexpr size_t kPrefaceSize = 24;  // A client sends this much before its first frame.

struct Header {
  size_t length = 0;
  Type type = Type::data;
  uint8_t flags = 0;
  uint32_t stream = 0;

  bool has(uint8_t flag) const { return (flags & flag) != 0; }
};

// Some of one frame's payload. A frame may be megabytes long, so none is ever held whole.
struct Piece {
  Header header;
  size_t offset = 0;
  std::string_view bytes;

  bool is_first() const { return offset == 0; }
  bool is_last() const { return offset + bytes.size() == header.length; }
};

uint32_t read_big_endian(std::string_view bytes);
std::string big_endian(uint32_t value);  // Four bytes.

// Cuts a stream of bytes into pieces. Only a frame with no payload gives an empty piece.
class Reader {
 public:
  void feed(std::string_view bytes, const std::function<void(const Piece&)>& hear);

 private:
  std::string header_bytes_;
  size_t offset_ = 0;
};

// Bytes on their way to one peer: the other peer's frames, with the relay's own between them.
class Writer {
 public:
  void forward_preface(std::string_view bytes) { pending_ += bytes; }
  void forward(const Piece& piece);
  void insert(Type type, uint8_t flags, uint32_t stream, std::string_view payload);

  std::string_view pending() const { return pending_; }
  size_t size() const { return pending_.size() + held_back_.size(); }
  bool is_between_frames() const { return may_insert_; }
  void mark_sent(size_t count);

 private:
  std::string pending_;
  std::string held_back_;    // The relay's frames, until they may be inserted.
  bool may_insert_ = false;  // Not before the peer's SETTINGS, within a frame or within headers.
};

}  // namespace grotto::http2

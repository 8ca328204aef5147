#pragma once

#include <functional>
#include <vector>

#include "backend/cuda/runtime/runtime.h"
#include "backend/plan/ring.h"

namespace grotto::cuda {

// Moves data over the bus through a ring of small pinned buffers, some crossing while the host's
// threads fill the next. Pinning the data itself would take longer than copying it.
class Transfer {
 public:
  using Fill = std::function<void(size_t offset, std::span<uint8_t> piece)>;

  Transfer(size_t piece_size, Urgency urgency, size_t piece_count = kRingPieces);

  // Queues the copies on `stream`, and returns when the last piece is in the ring.
  void send(const Stream& stream, DeviceSpan<uint8_t> to, const Fill& fill);

  template <class Range, class T>
  void send(const Stream& stream, const Range& from, DeviceSpan<T> to) {
    static_assert(sizeof(*std::data(from)) == sizeof(T));
    send_bytes(stream, {reinterpret_cast<const uint8_t*>(std::data(from)), to.bytes().size},
               to.bytes());
  }

  // For data that is pinned already, and outlives the copy. It bypasses the ring.
  void send_pinned(const Stream& stream, ByteView from, DeviceSpan<uint8_t> to);

  // These use a stream of its own, and return when the data has arrived.
  template <class Range, class T>
  void upload(const Range& from, DeviceSpan<T> to) {
    send(stream_, from, to);
    stream_.wait();
  }

  void download(DeviceSpan<uint8_t> from, std::span<uint8_t> to);

  template <class T>
  std::vector<T> download(DeviceSpan<T> from) {
    std::vector<T> items(from.size);
    download(from.bytes(), bytes_of(std::span(items)));
    return items;
  }

  const Stream& stream() const { return stream_; }
  uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  struct Piece {
    PinnedMemory memory;
    Event crossed;
  };

  void send_bytes(const Stream& stream, ByteView from, DeviceSpan<uint8_t> to);
  const Piece& next_piece();

  size_t piece_size_;
  std::vector<Piece> ring_;
  size_t pieces_used_ = 0;
  uint64_t bytes_sent_ = 0;
  uint64_t bytes_since_break_ = 0;
  Event last_copy_;
  Stream stream_;
};

}  // namespace grotto::cuda

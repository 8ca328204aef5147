#include "backend/cuda/runtime/transfer.h"

#include "base/parallel.h"

namespace grotto::cuda {
namespace {

constexpr uint64_t kBytesBetweenBreaks = 128 * kMiB;

}  // namespace

Transfer::Transfer(size_t piece_size, Urgency urgency, size_t piece_count)
    : piece_size_(piece_size), stream_(urgency) {
  while (ring_.size() < piece_count) ring_.push_back({PinnedMemory(piece_size), {}});
}

const Transfer::Piece& Transfer::next_piece() {
  const Piece& piece = ring_[pieces_used_++ % ring_.size()];
  piece.crossed.wait();
  return piece;
}

// The card's copy engine ignores priorities, and stays with one stream for as long as that stream
// has a copy queued. Only a break in the queue lets a WinningPoSt's witness cross the bus.
void Transfer::send_pinned(const Stream& stream, ByteView from, DeviceSpan<uint8_t> to) {
  if (last_copy_.has_happened() || bytes_since_break_ + from.size() > kBytesBetweenBreaks) {
    last_copy_.wait();
    bytes_since_break_ = 0;
  }
  stream.copy(from, to);
  last_copy_.record(stream);
  bytes_since_break_ += from.size();
  bytes_sent_ += from.size();
}

void Transfer::send(const Stream& stream, DeviceSpan<uint8_t> to, const Fill& fill) {
  for (size_t offset = 0; offset < to.size; offset += piece_size_) {
    const Piece& piece = next_piece();
    const auto bytes = piece.memory.span().first(std::min(piece_size_, to.size - offset));
    fill(offset, bytes);
    send_pinned(stream, bytes, to.subspan(offset, bytes.size()));
    piece.crossed.record(stream);
  }
}

void Transfer::send_bytes(const Stream& stream, ByteView from, DeviceSpan<uint8_t> to) {
  send(stream, to, [&](size_t offset, std::span<uint8_t> piece) {
    parallel_copy(from.subspan(offset, piece.size()), piece.data());
  });
}

void Transfer::download(DeviceSpan<uint8_t> from, std::span<uint8_t> to) {
  const auto size_at = [&](size_t offset) { return std::min(piece_size_, from.size - offset); };
  const auto request = [&](size_t offset) -> const Piece* {
    if (offset >= from.size) return nullptr;
    const Piece& piece = next_piece();
    stream_.copy(from.subspan(offset, size_at(offset)), piece.memory.span());
    piece.crossed.record(stream_);
    return &piece;
  };

  const Piece* next = request(0);
  for (size_t offset = 0; next != nullptr; offset += piece_size_) {
    const Piece* piece = std::exchange(next, request(offset + piece_size_));
    piece->crossed.wait();
    parallel_copy(piece->memory.span().first(size_at(offset)), &to[offset]);
  }
}

}  // namespace grotto::cuda

#include "backend/cuda/transfer.h"

#include "base/parallel.h"

namespace grotto::cuda {

Transfer::Transfer(size_t piece_size, Urgency urgency)
    : piece_size_(piece_size),
      buffers_{Buffer{PinnedMemory(piece_size), {}}, Buffer{PinnedMemory(piece_size), {}}},
      stream_(urgency) {}

void Transfer::upload(DeviceSpan<uint8_t> to, const Fill& fill) {
  for (size_t offset = 0; offset < to.size; offset += piece_size_) {
    const Buffer& buffer = buffers_[offset / piece_size_ % 2];
    const auto piece = buffer.memory.span().first(std::min(piece_size_, to.size - offset));
    buffer.crossed.wait();
    fill(offset, piece);
    stream_.copy(piece, to.subspan(offset, piece.size()));
    buffer.crossed.record(stream_);
  }
  stream_.wait();
}

void Transfer::upload_bytes(ByteView from, DeviceSpan<uint8_t> to) {
  upload(to, [&](size_t offset, std::span<uint8_t> piece) {
    parallel_copy(from.subspan(offset, piece.size()), piece.data());
  });
}

void Transfer::download(DeviceSpan<uint8_t> from, std::span<uint8_t> to) {
  const auto size_at = [&](size_t offset) { return std::min(piece_size_, from.size - offset); };
  const auto request = [&](size_t offset) {
    if (offset >= from.size) return;
    const Buffer& buffer = buffers_[offset / piece_size_ % 2];
    stream_.copy(from.subspan(offset, size_at(offset)), buffer.memory.span());
    buffer.crossed.record(stream_);
  };

  request(0);
  for (size_t offset = 0; offset < from.size; offset += piece_size_) {
    request(offset + piece_size_);
    const Buffer& buffer = buffers_[offset / piece_size_ % 2];
    buffer.crossed.wait();
    parallel_copy(buffer.memory.span().first(size_at(offset)), &to[offset]);
  }
}

}  // namespace grotto::cuda

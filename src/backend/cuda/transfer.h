#pragma once

#include <array>
#include <functional>

#include "backend/cuda/runtime.h"

namespace grotto::cuda {

// Moves data over the bus through two small pinned buffers, one crossing while the host's threads
// work on the other. Pinning the data itself would take longer than copying it. Each call returns
// when its data has arrived, and none holds up kernels.
class Transfer {
 public:
  using Fill = std::function<void(size_t offset, std::span<uint8_t> piece)>;

  Transfer(size_t piece_size, Urgency urgency);

  void upload(DeviceSpan<uint8_t> to, const Fill& fill);
  void download(DeviceSpan<uint8_t> from, std::span<uint8_t> to);

  template <class Range, class T>
  void upload(const Range& from, DeviceSpan<T> to) {
    static_assert(sizeof(*std::data(from)) == sizeof(T));
    upload_bytes({reinterpret_cast<const uint8_t*>(std::data(from)), to.bytes().size}, to.bytes());
  }

  template <class T>
  std::vector<T> download(DeviceSpan<T> from) {
    std::vector<T> items(from.size);
    download(from.bytes(), {reinterpret_cast<uint8_t*>(items.data()), from.bytes().size});
    return items;
  }

  const Stream& stream() const { return stream_; }

 private:
  struct Buffer {
    PinnedMemory memory;
    Event crossed;
  };

  void upload_bytes(ByteView from, DeviceSpan<uint8_t> to);

  size_t piece_size_;
  std::array<Buffer, 2> buffers_;
  Stream stream_;
};

}  // namespace grotto::cuda

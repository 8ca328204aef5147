#pragma once

#include <mutex>

#include "groth16/key_shape.h"

namespace grotto {

// Some of a key's bases, decoded and in host memory. All the devices share it, and it outlives
// their loads of the key. What it lacks is read from the files, so it may grow or shrink at any
// time.
class HostCopy {
 public:
  // Some consecutive bytes of one section.
  struct Piece {
    Sum section;
    uint64_t offset = 0;
    uint64_t size = 0;
    std::shared_ptr<const uint8_t> bytes;  // Null for a gap in the copy.
    bool is_pinned = false;
  };

  // The pieces and the gaps that make up these bytes, in order, cut to fit them.
  std::vector<Piece> find(Sum section, uint64_t offset, uint64_t size) const;

  uint64_t size_in_bytes() const;

  // The piece must fill part of a gap, so only one thread at a time may be adding.
  void add(Piece piece);

  // Drops the pieces that were added last, until at most `size` bytes are left.
  void shrink_to(uint64_t size);

 private:
  mutable std::mutex mutex_;
  std::vector<Piece> pieces_;
};

}  // namespace grotto

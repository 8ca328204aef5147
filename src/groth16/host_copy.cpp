#include "groth16/host_copy.h"

namespace grotto {

std::vector<HostCopy::Piece> HostCopy::find(Sum section, uint64_t offset, uint64_t size) const {
  const uint64_t end = offset + size;
  std::vector<Piece> held;
  {
    const std::scoped_lock lock(mutex_);
    for (const Piece& piece : pieces_) {
      const uint64_t from = std::max(offset, piece.offset);
      const uint64_t to = std::min(end, piece.offset + piece.size);
      if (piece.section != section || from >= to) continue;
      held.push_back({section,
                      from,
                      to - from,
                      {piece.bytes, piece.bytes.get() + (from - piece.offset)},
                      piece.is_pinned});
    }
  }
  std::ranges::sort(held, {}, &Piece::offset);

  std::vector<Piece> found;
  for (const Piece& piece : held) {
    if (piece.offset > offset) found.push_back({section, offset, piece.offset - offset});
    found.push_back(piece);
    offset = piece.offset + piece.size;
  }
  if (end > offset) found.push_back({section, offset, end - offset});
  return found;
}

uint64_t HostCopy::size_in_bytes() const {
  const std::scoped_lock lock(mutex_);
  uint64_t size = 0;
  for (const Piece& piece : pieces_) size += piece.size;
  return size;
}

void HostCopy::add(Piece piece) {
  const std::scoped_lock lock(mutex_);
  pieces_.push_back(std::move(piece));
}

void HostCopy::shrink_to(uint64_t size) {
  while (size_in_bytes() > size) {
    Piece dropped;  // Freed after the lock is, since unpinning takes a while.
    const std::scoped_lock lock(mutex_);
    if (pieces_.empty()) return;
    dropped = std::move(pieces_.back());
    pieces_.pop_back();
  }
}

}  // namespace grotto

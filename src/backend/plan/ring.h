// The sizes of the rings of pinned memory that witnesses and file contents cross the bus through.
#pragma once

#include "base/bytes.h"

namespace grotto::cuda {

inline constexpr uint64_t kLargestRingPiece = 32 * kMiB;
inline constexpr size_t kRingPieces = 4;          // Enough to hold a PoRep's next witness.
inline constexpr size_t kCarouselRingPieces = 2;  // One crosses while the other is being read.

}  // namespace grotto::cuda

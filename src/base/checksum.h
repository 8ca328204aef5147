#pragma once

#include "base/bytes.h"

namespace grotto {

// XXH3's 64-bit hash. It finds accidental damage at the speed of memory, and is no defence against
// a forger. Stored files depend on its values.
uint64_t checksum(ByteView bytes, uint64_t seed);

}  // namespace grotto

#include "base/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace grotto {

uint64_t checksum(ByteView bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace grotto

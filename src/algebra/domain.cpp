#include "algebra/domain.h"

#include <algorithm>
#include <bit>

namespace grotto {

Domain Domain::covering(size_t rows) {
  return Domain(std::countr_zero(std::bit_ceil(std::max<size_t>(rows, 2))));
}

// The parameter files fix the choice of root: 7^((r - 1) / 2^32), squared down to order n.
Domain::Domain(unsigned log_size)
    : log_size_(log_size),
      root_(Fr({0x3829971f439f0d2b, 0xb63683508c2280b9, 0xd09b681922c813b4, 0x16a2a19edfe81f20})
                .pow(uint64_t{1} << (32 - log_size))) {}

uint32_t reverse_bits(uint32_t index, unsigned width) {
  uint32_t reversed = 0;
  for (unsigned bit = 0; bit < width; ++bit) reversed = reversed << 1 | (index >> bit & 1);
  return reversed;
}

}  // namespace grotto

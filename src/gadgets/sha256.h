#pragma once

#include <span>
#include <vector>

#include "gadgets/num.h"
#include "gadgets/word.h"

namespace grotto {

using Words = std::vector<Word>;

// Unpacks `x` into the eight big-endian message words that hold its 32 little-endian bytes.
Words unpack_to_words(Synthesizer& cs, const Num& x);

// SHA-256 of the message, read as a little-endian integer and cut to 254 bits.
Num sha256_to_num(Synthesizer& cs, Words message);

}  // namespace grotto

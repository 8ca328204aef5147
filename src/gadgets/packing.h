// Between numbers and their bits, low bit first.
#pragma once

#include <span>

#include "gadgets/num.h"

namespace grotto {

// Σ 2^i · bits[i]
LinearCombination weighted_sum(std::span<const Bit> bits);
Fr value_of(std::span<const Bit> bits);

Num pack(Synthesizer& cs, std::span<const Bit> bits);
void pack_into_input(Synthesizer& cs, std::span<const Bit> bits);

// Filecoin ties bits to a number in two ways, and the parameters tell them apart.
// All 255 bits, with the row 0 · 0 = sum - x.
Bits unpack(Synthesizer& cs, const Num& x);
// The low `count` bits, with the row sum · 1 = x.
Bits unpack_low(Synthesizer& cs, const Num& x, unsigned count);

}  // namespace grotto

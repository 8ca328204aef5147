#pragma once

#include <span>

#include "gadgets/num.h"

namespace grotto {

// `siblings` with `node` put in at `index`. There are either 1 or 7 siblings.
Nums insert(Synthesizer& cs, const Num& node, std::span<const Bit> index,
            std::span<const Num> siblings);

}  // namespace grotto

#include "gadgets/insertion.h"

namespace grotto {
namespace {

// The high index bit tells which half of the eight places gets the node. Each place first works
// out what it would hold if that were its own half; otherwise it holds a fixed sibling. The
// intermediate picks are variables, so the parameters fix this very network.
Nums insert_among_eight(Synthesizer& cs, const Num& node, std::span<const Bit> index,
                        std::span<const Num> siblings) {
  const Bit is_first = bit_and(cs, !index[0], !index[1]);
  const Bit is_last = bit_and(cs, index[0], index[1]);

  const auto within_half = [&](std::span<const Num> three, size_t place) {
    switch (place) {
      case 0:
        return pick(cs, is_first, node, three[0]);
      case 1:
        return pick(cs, index[1], three[1], pick(cs, index[0], node, three[0]));
      case 2:
        return pick(cs, index[1], pick(cs, index[0], three[2], node), three[1]);
      default:
        return pick(cs, is_last, node, three[2]);
    }
  };

  Nums places(8);
  for (size_t i = 0; i < 4; ++i) {
    places[i] = pick(cs, index[2], siblings[i], within_half(siblings.first(3), i));
  }
  for (size_t i = 0; i < 4; ++i) {
    places[4 + i] = pick(cs, index[2], within_half(siblings.last(3), i), siblings[3 + i]);
  }
  return places;
}

}  // namespace

Nums insert(Synthesizer& cs, const Num& node, std::span<const Bit> index,
            std::span<const Num> siblings) {
  if (siblings.size() == 1) {
    return {pick(cs, index[0], siblings[0], node), pick(cs, index[0], node, siblings[0])};
  }
  const auto use = [&] {
    GadgetUse insertion{"insert among 8", variables_of(siblings)};
    insertion.ports.push_back(node.variable);
    for (const Bit& bit : index) insertion.ports.push_back(bit.variable);
    return insertion;
  };
  return cs.place(use, [&] { return insert_among_eight(cs, node, index, siblings); });
}

}  // namespace grotto

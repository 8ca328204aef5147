#pragma once

#include "algebra/curve.h"

namespace grotto {

struct Proof {
  static constexpr size_t kSize = 192;

  Affine<G1> a;
  Affine<G2> b;
  Affine<G1> c;

  Bytes encode() const;

  // Throws unless all three points are finite and in their subgroups. A pairing alone would miss
  // a component outside the subgroup, which the chain rejects.
  static Proof decode(std::span<const uint8_t, kSize> bytes);
};

}  // namespace grotto

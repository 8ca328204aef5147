#pragma once

#include <vector>

#include "r1cs/synthesizer.h"

namespace grotto {

// A variable that holds 0 or 1, or one minus such a variable. The constants are kOne and its
// negation, so negating is always free and gates fold by shape, never by value.
struct Bit {
  Variable variable = kOne;
  bool is_negated = true;
  bool value = false;

  static Bit constant(bool value) { return {kOne, !value, value}; }
  static Bit plain(Variable variable, bool value) { return {variable, false, value}; }

  bool is_constant() const { return variable == kOne; }
  Bit operator!() const { return {variable, !is_negated, !value}; }
  operator LinearCombination() const { return is_negated ? kOne - variable : variable; }
};

using Bits = std::vector<Bit>;  // Low bit first.

void for_each_variable(Bit& bit, const auto& visit) { visit(bit.variable); }

// A new variable, with the row that keeps it to 0 or 1.
Bit new_bit(Synthesizer& cs, bool value);
Bits new_bits(Synthesizer& cs, uint64_t value, unsigned count);

Bit bit_and(Synthesizer& cs, const Bit& x, const Bit& y);
Bit bit_xor(Synthesizer& cs, const Bit& x, const Bit& y);

// e ? f : g
Bit bit_choice(Synthesizer& cs, const Bit& e, const Bit& f, const Bit& g);
Bit bit_majority(Synthesizer& cs, const Bit& a, const Bit& b, const Bit& c);

}  // namespace grotto

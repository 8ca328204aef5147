#include "gadgets/bit.h"

namespace grotto {
namespace {

// A gate's own row keeps its output to 0 or 1.
Bit new_output(Synthesizer& cs, bool value) {
  return Bit::plain(cs.new_bits(static_cast<uint64_t>(value), 1), value);
}

}  // namespace

Bit new_bit(Synthesizer& cs, bool value) {
  const Bit bit = new_output(cs, value);
  cs.enforce([&] { return Constraint{!bit, bit, {}}; });
  return bit;
}

Bits new_bits(Synthesizer& cs, uint64_t value, unsigned count) {
  Bits bits(count);
  for (unsigned i = 0; i < count; ++i) bits[i] = new_bit(cs, (value >> i & 1) != 0);
  return bits;
}

Bit bit_and(Synthesizer& cs, const Bit& x, const Bit& y) {
  if (x.is_constant()) return x.value ? y : x;
  if (y.is_constant()) return y.value ? x : y;
  const Bit z = new_output(cs, x.value && y.value);
  cs.enforce([&] { return Constraint{x, y, z}; });
  return z;
}

Bit bit_xor(Synthesizer& cs, const Bit& x, const Bit& y) {
  if (x.is_constant()) return x.value ? !y : y;
  if (y.is_constant()) return y.value ? !x : x;
  const Bit z = new_output(cs, x.value != y.value);
  cs.enforce([&] { return Constraint{x + x, y, x + y - z}; });
  return z;
}

// In SHA-256 an earlier operand is constant only if the last is too, so only that case is folded.
Bit bit_choice(Synthesizer& cs, const Bit& e, const Bit& f, const Bit& g) {
  if (g.is_constant()) return g.value ? !bit_and(cs, e, !f) : bit_and(cs, e, f);
  const Bit z = new_output(cs, e.value ? f.value : g.value);
  cs.enforce([&] { return Constraint{f - g, e, z - g}; });
  return z;
}

Bit bit_majority(Synthesizer& cs, const Bit& a, const Bit& b, const Bit& c) {
  if (c.is_constant()) return c.value ? !bit_and(cs, !a, !b) : bit_and(cs, a, b);
  const Bit z = new_output(cs, b.value == c.value ? b.value : a.value);
  const Bit both = bit_and(cs, b, c);
  cs.enforce([&] { return Constraint{both + both - b - c, a, both - z}; });
  return z;
}

}  // namespace grotto

#include "gadgets/word.h"

#include <algorithm>
#include <array>
#include <bit>

#include "gadgets/packing.h"

namespace grotto {
namespace {

Word bit_by_bit(const Synthesizer& cs, const auto& gate) {
  std::array<Bit, Word::kBits> bits;
  for (unsigned i = 0; i < Word::kBits; ++i) bits[i] = gate(i);
  return Word::from_bits(cs, bits);
}

// Writes to the witness those bits of `value` that are under `mask`, a run of them at a time.
void new_bits_under(Synthesizer& cs, uint32_t value, uint64_t mask) {
  while (mask != 0) {
    const int first = std::countr_zero(mask);
    const int count = std::countr_one(mask >> first);
    cs.new_bits(value >> first, count);
    mask &= ~uint64_t{0} << (first + count);
  }
}

// Moves bit i to bit 2i.
uint64_t spread(uint64_t bits) {
  bits = (bits | bits << 16) & 0x0000ffff0000ffff;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

}  // namespace

Word Word::from_bits(const Synthesizer& cs, std::span<const Bit, kBits> bits) {
  Word word;
  for (unsigned i = 0; i < kBits; ++i) {
    word.value |= static_cast<uint32_t>(bits[i].value) << i;
    word.constant_mask |= static_cast<uint32_t>(bits[i].is_constant()) << i;
    if (!cs.is_recording()) continue;
    word.negated_mask |= static_cast<uint32_t>(bits[i].is_negated && !bits[i].is_constant()) << i;
    word.variables.push_back(bits[i].variable);
  }
  return word;
}

Bit Word::bit(unsigned index) const {
  const auto has = [&](uint32_t mask) { return (mask >> index & 1) != 0; };
  if (has(constant_mask)) return Bit::constant(has(value));
  return {variables.empty() ? Variable{} : variables[index], has(negated_mask), has(value)};
}

Word Word::rotated_right(unsigned by) const {
  const auto rotate = [&](uint32_t mask) { return std::rotr(mask, static_cast<int>(by)); };
  Word word{rotate(value), rotate(constant_mask), rotate(negated_mask)};
  if (variables.empty()) return word;
  word.variables.resize(kBits);
  std::ranges::rotate_copy(variables, variables.begin() + by, word.variables.begin());
  return word;
}

Word Word::shifted_right(unsigned by) const {
  Word word = rotated_right(by);
  word.value = value >> by;
  word.constant_mask = ~(~constant_mask >> by);
  word.negated_mask = negated_mask >> by;
  return word;
}

// Rows come from the bit gates. A witness takes a whole word at once wherever it is plain which of
// them make variables.

Word word_xor(Synthesizer& cs, const Word& x, const Word& y) {
  if (cs.is_recording()) {
    return bit_by_bit(cs, [&](unsigned i) { return bit_xor(cs, x.bit(i), y.bit(i)); });
  }
  const uint32_t value = x.value ^ y.value;
  new_bits_under(cs, value, ~(x.constant_mask | y.constant_mask));
  return {value, x.constant_mask & y.constant_mask};
}

Word word_choice(Synthesizer& cs, const Word& e, const Word& f, const Word& g) {
  if (cs.is_recording() || g.constant_mask != 0) {
    return bit_by_bit(cs, [&](unsigned i) { return bit_choice(cs, e.bit(i), f.bit(i), g.bit(i)); });
  }
  const uint32_t value = (e.value & f.value) | (~e.value & g.value);
  cs.new_bits(value, Word::kBits);
  return {value};
}

Word word_majority(Synthesizer& cs, const Word& a, const Word& b, const Word& c) {
  if (cs.is_recording() || (b.constant_mask | c.constant_mask) != 0) {
    return bit_by_bit(cs,
                      [&](unsigned i) { return bit_majority(cs, a.bit(i), b.bit(i), c.bit(i)); });
  }
  const uint32_t both = b.value & c.value;
  const uint32_t value = both | (a.value & (b.value | c.value));
  cs.new_bits(spread(value) | spread(both) << 1, 2 * Word::kBits);
  return {value};
}

void WordAdder::add_terms(WordSum& sum, const Word& word) {
  for (unsigned i = 0; i < Word::kBits; ++i) sum.terms.add(Fr::power_of_two(i), word.bit(i));
}

Word WordAdder::reduce(const WordSum& sum) {
  const auto low = static_cast<uint32_t>(sum.value);
  if (sum.is_constant) return Word::constant(low);

  const unsigned width = std::bit_width(uint64_t{sum.operand_count} * ~0U);
  if (!cs_.is_recording()) {
    cs_.new_bits(sum.value, width);
    return {low};
  }

  const Bits bits = new_bits(cs_, sum.value, width);
  if (bits_used_ + width >= Fr::kCapacity) flush();
  operands_.add(Fr::power_of_two(bits_used_), sum.terms);
  results_.add(Fr::power_of_two(bits_used_), weighted_sum(bits));
  bits_used_ += width;
  return Word::from_bits(cs_, std::span(bits).first<Word::kBits>());
}

void WordAdder::flush() {
  if (std::exchange(bits_used_, 0) == 0) return;
  cs_.enforce(
      [&] { return Constraint{std::exchange(operands_, {}), kOne, std::exchange(results_, {})}; });
}

}  // namespace grotto

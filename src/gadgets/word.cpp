#include "gadgets/word.h"

#include <algorithm>
#include <bit>

#include "gadgets/packing.h"

namespace grotto {
namespace {

// Bit i is the variable `stride` · i after `first`.
Word consecutive(uint32_t value, Variable first, unsigned stride = 1) {
  Word word{value, 0, 0, {}};
  for (unsigned i = 0; i < Word::kBits; ++i) word.variables[i] = first.after(stride * i);
  return word;
}

// How many low bits a word gate may write to the witness in one go. Where no operand is constant
// every bit gate makes its variables, so only rows and folded bits need the gates themselves.
unsigned bulk_bits(const Synthesizer& cs, uint32_t constant_mask) {
  return cs.is_recording() ? 0 : std::countr_zero(constant_mask);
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

Word Word::constant(uint32_t value) {
  Word word{value, ~0U, 0, {}};
  word.variables.fill(kOne);
  return word;
}

Word Word::from_bits(std::span<const Bit, kBits> bits) {
  Word word{};
  for (unsigned i = 0; i < kBits; ++i) word.set_bit(i, bits[i]);
  return word;
}

Bit Word::bit(unsigned index) const {
  const auto has = [&](uint32_t mask) { return (mask >> index & 1) != 0; };
  if (has(constant_mask)) return Bit::constant(has(value));
  return {variables[index], has(negated_mask), has(value)};
}

void Word::set_bit(unsigned index, const Bit& bit) {
  const auto assign = [&](uint32_t& mask, bool flag) {
    mask = (mask & ~(1U << index)) | static_cast<uint32_t>(flag) << index;
  };
  assign(value, bit.value);
  assign(constant_mask, bit.is_constant());
  assign(negated_mask, bit.is_negated && !bit.is_constant());
  variables[index] = bit.variable;
}

Word Word::rotated_right(unsigned by) const {
  const auto rotate = [&](uint32_t mask) { return std::rotr(mask, static_cast<int>(by)); };
  Word word{rotate(value), rotate(constant_mask), rotate(negated_mask), {}};
  std::ranges::rotate_copy(variables, variables.begin() + by, word.variables.begin());
  return word;
}

Word Word::shifted_right(unsigned by) const {
  Word word = constant(value >> by);
  word.constant_mask = ~(~constant_mask >> by);
  word.negated_mask = negated_mask >> by;
  std::copy(variables.begin() + by, variables.end(), word.variables.begin());
  return word;
}

Word word_xor(Synthesizer& cs, const Word& x, const Word& y) {
  const unsigned bulk = bulk_bits(cs, x.constant_mask | y.constant_mask);
  const uint32_t value = x.value ^ y.value;
  Word z = consecutive(value, cs.new_bits(value, bulk));
  for (unsigned i = bulk; i < Word::kBits; ++i) z.set_bit(i, bit_xor(cs, x.bit(i), y.bit(i)));
  return z;
}

Word word_choice(Synthesizer& cs, const Word& e, const Word& f, const Word& g) {
  const unsigned bulk = bulk_bits(cs, g.constant_mask);
  const uint32_t value = (e.value & f.value) | (~e.value & g.value);
  Word z = consecutive(value, cs.new_bits(value, bulk));
  for (unsigned i = bulk; i < Word::kBits; ++i) {
    z.set_bit(i, bit_choice(cs, e.bit(i), f.bit(i), g.bit(i)));
  }
  return z;
}

Word word_majority(Synthesizer& cs, const Word& a, const Word& b, const Word& c) {
  const unsigned bulk = bulk_bits(cs, b.constant_mask | c.constant_mask);
  const uint32_t both = b.value & c.value;
  const uint32_t value = both | (a.value & (b.value | c.value));
  Word z = consecutive(value, cs.new_bits(spread(value) | spread(both) << 1, 2 * bulk), 2);
  for (unsigned i = bulk; i < Word::kBits; ++i) {
    z.set_bit(i, bit_majority(cs, a.bit(i), b.bit(i), c.bit(i)));
  }
  return z;
}

void WordAdder::add_one(WordSum& sum, const Word& word) const {
  sum.value += word.value;
  sum.operand_count += 1;
  sum.is_constant = sum.is_constant && word.constant_mask == ~0U;
  if (!cs_.is_recording()) return;
  for (unsigned i = 0; i < Word::kBits; ++i) sum.terms.add(Fr::power_of_two(i), word.bit(i));
}

Word WordAdder::reduce(const WordSum& sum) {
  const auto low = static_cast<uint32_t>(sum.value);
  if (sum.is_constant) return Word::constant(low);

  const unsigned width = std::bit_width(uint64_t{sum.operand_count} * ~0U);
  if (!cs_.is_recording()) return consecutive(low, cs_.new_bits(sum.value, width));

  const Bits bits = new_bits(cs_, sum.value, width);
  if (bits_used_ + width >= Fr::kCapacity) flush();
  operands_.add(Fr::power_of_two(bits_used_), sum.terms);
  results_.add(Fr::power_of_two(bits_used_), weighted_sum(bits));
  bits_used_ += width;
  return Word::from_bits(std::span(bits).first<Word::kBits>());
}

void WordAdder::flush() {
  if (std::exchange(bits_used_, 0) == 0) return;
  cs_.enforce(
      [&] { return Constraint{std::exchange(operands_, {}), kOne, std::exchange(results_, {})}; });
}

}  // namespace grotto

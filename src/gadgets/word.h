#pragma once

#include <span>
#include <vector>

#include "gadgets/bit.h"

namespace grotto {

// 32 bits, with their flags gathered into masks so that a witness can treat them all at once.
struct Word {
  static constexpr unsigned kBits = 32;

  uint32_t value = 0;
  uint32_t constant_mask = 0;

  // Only rows need these, so a witness goes without them.
  uint32_t negated_mask = 0;        // Among the bits that are not constant.
  std::vector<Variable> variables;  // One for each bit, or none.

  static Word constant(uint32_t value) { return {value, ~0U}; }
  static Word from_bits(const Synthesizer& cs, std::span<const Bit, kBits> bits);

  Bit bit(unsigned index) const;

  Word rotated_right(unsigned by) const;
  Word shifted_right(unsigned by) const;
};

void for_each_variable(Word& word, const auto& visit) {
  for (Variable& variable : word.variables) visit(variable);
}

// The gates of bit.h, on each bit in turn.
Word word_xor(Synthesizer& cs, const Word& x, const Word& y);
Word word_choice(Synthesizer& cs, const Word& e, const Word& f, const Word& g);
Word word_majority(Synthesizer& cs, const Word& a, const Word& b, const Word& c);

// Words that have been added up but not yet reduced to 32 bits.
struct WordSum {
  uint64_t value = 0;
  unsigned operand_count = 0;
  bool is_constant = true;
  LinearCombination terms;
};

// Adds words modulo 2^32. A sum is an equation of some 35 bits, so seven of them share one row,
// each shifted past those before it.
class WordAdder {
 public:
  explicit WordAdder(Synthesizer& cs) : cs_(cs) {}

  template <class... Words>
  WordSum add(WordSum sum, const Words&... words) const {
    (add_one(sum, words), ...);
    return sum;
  }

  // Makes variables for all the bits of the sum, carries included, and returns the low 32.
  Word reduce(const WordSum& sum);

  // Writes the shared row. Call it once more after the last sum.
  void flush();

 private:
  void add_one(WordSum& sum, const Word& word) const {
    sum.value += word.value;
    sum.operand_count += 1;
    sum.is_constant = sum.is_constant && word.constant_mask == ~0U;
    if (cs_.is_recording()) add_terms(sum, word);
  }

  static void add_terms(WordSum& sum, const Word& word);

  Synthesizer& cs_;
  unsigned bits_used_ = 0;
  LinearCombination operands_;
  LinearCombination results_;
};

}  // namespace grotto

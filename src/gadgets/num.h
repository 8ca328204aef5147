#pragma once

#include <span>
#include <vector>

#include "gadgets/bit.h"

namespace grotto {

// A variable that holds any field element.
struct Num {
  Variable variable = kOne;
  Fr value;

  operator LinearCombination() const { return variable; }
};

using Nums = std::vector<Num>;

void for_each_variable(Num& num, const auto& visit) { visit(num.variable); }

// The variables of bits or numbers, as ports for Synthesizer::place.
template <std::ranges::range Range>
std::vector<Variable> variables_of(const Range& items) {
  std::vector<Variable> variables;
  variables.reserve(items.size());
  for (const auto& item : items) variables.push_back(item.variable);
  return variables;
}

inline Num new_num(Synthesizer& cs, const Fr& value) { return {cs.new_field(value), value}; }
Nums new_nums(Synthesizer& cs, std::span<const Fr> values);

// A new number tied to a new public input.
Num new_public_num(Synthesizer& cs, const Fr& value);

// A new number defined by the row (combination) · 1 = number.
template <std::invocable MakeCombination>
Num new_sum(Synthesizer& cs, const Fr& value, MakeCombination&& make_combination) {
  const Num sum = new_num(cs, value);
  cs.enforce([&] { return Constraint{make_combination(), kOne, sum}; });
  return sum;
}

// Adds the row x · 1 = y, and tells whether the values satisfy it.
[[nodiscard]] bool enforce_equal(Synthesizer& cs, const Num& x, const Num& y);

Num add(Synthesizer& cs, const Num& x, const Num& y);
Num multiply(Synthesizer& cs, const Num& x, const Num& y);

// condition ? x : y
Num pick(Synthesizer& cs, const Bit& condition, const Num& x, const Num& y);

// choices[index]
Num select(Synthesizer& cs, std::span<const Num> choices, std::span<const Bit> index);

}  // namespace grotto

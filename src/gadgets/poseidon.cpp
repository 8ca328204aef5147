#include "gadgets/poseidon.h"

#include <fmt/core.h>

#include "gadgets/poseidon_constants.h"

namespace grotto {
namespace {

// An element of the state inside a circuit. The linear layers make no variables, so it is a
// combination of earlier ones. It has terms only while the shape is being recorded.
struct Combination {
  Fr value;
  LinearCombination terms;
};

void add_scaled(Fr& sum, const Fr& factor, const Fr& x) { sum += factor * x; }

void add_scaled(Combination& sum, const Fr& factor, const Combination& x) {
  sum.value += factor * x.value;
  sum.terms.add(factor, x.terms);
}

template <class Element>
using State = std::array<Element, PoseidonConstants::kMaxWidth>;

template <class Element>
Element dot(const std::vector<Fr>& row, const State<Element>& state) {
  Element sum{};
  for (size_t i = 0; i < row.size(); ++i) add_scaled(sum, row[i], state[i]);
  return sum;
}

// The rounds, on a state that holds the initial keys already. sbox(x, key) makes x^5 + key.
template <class Element>
Element permute(const PoseidonConstants& constants, State<Element> state, const auto& sbox) {
  const auto full_round = [&](const PoseidonConstants::FullRound& round) {
    State<Element> boxed;
    for (size_t i = 0; i < constants.width; ++i) boxed[i] = sbox(state[i], round.keys[i]);
    for (size_t i = 0; i < constants.width; ++i) state[i] = dot(round.matrix[i], boxed);
  };

  std::ranges::for_each(constants.opening_rounds, full_round);
  for (const auto& round : constants.partial_rounds) {
    state[0] = sbox(state[0], round.key);
    Element first = dot(round.first_row, state);
    for (size_t i = 1; i < constants.width; ++i)
      add_scaled(state[i], round.first_column[i], state[0]);
    state[0] = std::move(first);
  }
  std::ranges::for_each(constants.closing_rounds, full_round);
  return std::move(state[1]);
}

Fr tag_value(PoseidonTag tag, size_t arity) {
  return Fr(tag == PoseidonTag::tree ? (uint64_t{1} << arity) - 1 : uint64_t{1} << 40);
}

Fr plain_sbox(const Fr& x, const Fr& key) { return x.squared().squared() * x + key; }

Combination as_combination(const Synthesizer& cs, const Num& x) {
  return {x.value, cs.is_recording() ? LinearCombination(x) : LinearCombination()};
}

Num as_variable(Synthesizer& cs, const Combination& x) {
  return new_sum(cs, x.value, [&] { return x.terms; });
}

Combination constrained_sbox(Synthesizer& cs, const Combination& x, const Fr& key) {
  const Num square = new_num(cs, x.value.squared());
  cs.enforce([&] { return Constraint{x.terms, x.terms, square}; });
  const Num fourth = multiply(cs, square, square);
  const Num result = new_num(cs, fourth.value * x.value + key);
  cs.enforce([&] { return Constraint{x.terms, fourth, result - LinearCombination(key)}; });
  return as_combination(cs, result);
}

Num constrained_hash(Synthesizer& cs, std::span<const Num> inputs, const Fr& tag) {
  const auto& constants = PoseidonConstants::of_arity(inputs.size());
  State<Combination> state;
  state[0].value = tag + constants.initial_keys[0];
  for (size_t i = 1; i < constants.width; ++i) {
    state[i].value = inputs[i - 1].value + constants.initial_keys[i];
    if (cs.is_recording()) state[i].terms = inputs[i - 1] + constants.initial_keys[i];
  }

  // The tag's S-box is a constant, and the rest of the first round takes its inputs as they are.
  // Every later S-box first gives its input a variable.
  size_t sboxes = 0;
  const auto sbox = [&](const Combination& x, const Fr& key) {
    const size_t index = sboxes++;
    if (index >= constants.width) {
      return constrained_sbox(cs, as_combination(cs, as_variable(cs, x)), key);
    }
    if (index > 0) return constrained_sbox(cs, x, key);
    const Fr constant = plain_sbox(x.value, key);
    return Combination{constant, cs.is_recording() ? constant : LinearCombination()};
  };
  return as_variable(cs, permute(constants, std::move(state), sbox));
}

}  // namespace

Fr poseidon(std::span<const Fr> inputs, PoseidonTag tag) {
  const auto& constants = PoseidonConstants::of_arity(inputs.size());
  State<Fr> state{tag_value(tag, inputs.size())};
  std::ranges::copy(inputs, state.begin() + 1);
  for (size_t i = 0; i < constants.width; ++i) state[i] += constants.initial_keys[i];
  return permute(constants, state, plain_sbox);
}

Num poseidon(Synthesizer& cs, std::span<const Num> inputs, PoseidonTag tag) {
  const auto use = [&] {
    return GadgetUse{fmt::format("poseidon {} {}", inputs.size(), static_cast<int>(tag)),
                     variables_of(inputs)};
  };
  return cs.place(use, [&] { return constrained_hash(cs, inputs, tag_value(tag, inputs.size())); });
}

}  // namespace grotto

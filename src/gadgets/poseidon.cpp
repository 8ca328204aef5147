#include "gadgets/poseidon.h"

#include <fmt/core.h>

#include "gadgets/poseidon_constants.h"

namespace grotto {
namespace {

// An element of the state. The linear layers make no variables, so inside a circuit it is a
// combination of earlier ones. It has terms only while the shape is being recorded.
struct Combination {
  Fr value;
  LinearCombination terms;
};

using State = std::array<Combination, PoseidonConstants::kMaxWidth>;

// All that has gone into the linear layers so far. Each of them reads the latest entries.
class Tape {
 public:
  explicit Tape(bool keeps_terms) : keeps_terms_(keeps_terms) {}

  void push(const Combination& x) {
    values_[size_++] = x.value;
    if (keeps_terms_) terms_.push_back(x.terms);
  }

  Combination read(const LinearForm& form) const {
    const size_t first = size_ - form.size();
    Combination sum{form(std::span(values_).subspan(first)), {}};
    if (!keeps_terms_) return sum;
    for (size_t i = 0; i < form.size(); ++i)
      sum.terms.add(form.coefficients()[i], terms_[first + i]);
    sum.terms.simplify();
    return sum;
  }

  void read(const PoseidonConstants::Layer& layer, State& state) const {
    for (size_t i = 0; i < layer.size(); ++i) state[i] = read(layer[i]);
  }

 private:
  static constexpr size_t kLongest =
      (2 * PoseidonConstants::kFullRoundsEachSide + 1) * PoseidonConstants::kMaxWidth +
      PoseidonConstants::kMaxPartialRounds;

  bool keeps_terms_;
  size_t size_ = 0;
  std::array<Fr, kLongest> values_;
  std::vector<LinearCombination> terms_;
};

// The rounds, on a state that holds the initial keys already. sbox(x, key) makes x^5 + key.
Combination permute(const PoseidonConstants& constants, State& state, bool keeps_terms,
                    const auto& sbox) {
  Tape tape(keeps_terms);
  const auto box_all = [&](const PoseidonConstants::Vector& keys) {
    for (size_t i = 0; i < constants.width; ++i) tape.push(sbox(state[i], keys[i]));
  };

  for (const auto& keys : constants.opening_keys) {
    box_all(keys);
    tape.read(&keys == &constants.opening_keys.back() ? constants.into_register : constants.mds,
              state);
  }

  for (size_t i = 1; i < constants.width; ++i) tape.push(state[i]);
  for (const Fr& key : constants.partial_keys) {
    Combination entry = tape.read(constants.feedback);
    const Combination boxed = sbox(state[0], key);
    entry.value += boxed.value;
    entry.terms.add(Fr::one(), boxed.terms);
    tape.push(entry);
    state[0] = tape.read(constants.readout[0]);
  }

  for (const auto& keys : constants.closing_keys) {
    tape.read(&keys == &constants.closing_keys.front() ? constants.readout : constants.mds, state);
    box_all(keys);
  }
  return tape.read(constants.mds[1]);  // The digest is element 1.
}

Fr tag_value(PoseidonTag tag, size_t arity) {
  return Fr(tag == PoseidonTag::tree ? (uint64_t{1} << arity) - 1 : uint64_t{1} << 40);
}

Combination plain_sbox(const Combination& x, const Fr& key) {
  return {x.value.squared().squared() * x.value + key, {}};
}

Combination as_combination(const Synthesizer& cs, const Num& x) {
  return {x.value, cs.is_recording() ? LinearCombination(x) : LinearCombination()};
}

Num as_variable(Synthesizer& cs, const Combination& x) {
  return new_sum(cs, x.value, [&] { return x.terms; });
}

Combination constrained_sbox(Synthesizer& cs, const Combination& x, const Fr& key) {
  // The three products come first, so that none waits for a copy of the one before.
  const Fr x2 = x.value.squared();
  const Fr x4 = x2.squared();
  const Fr boxed = x4 * x.value + key;

  const Num square = new_num(cs, x2);
  cs.enforce([&] { return Constraint{x.terms, x.terms, square}; });
  const Num fourth = new_num(cs, x4);
  cs.enforce([&] { return Constraint{square, square, fourth}; });
  const Num result = new_num(cs, boxed);
  cs.enforce([&] { return Constraint{x.terms, fourth, result - LinearCombination(key)}; });
  return as_combination(cs, result);
}

Num constrained_hash(Synthesizer& cs, std::span<const Num> inputs, const Fr& tag) {
  const auto& constants = PoseidonConstants::of_arity(inputs.size());
  State state;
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
    const Fr constant = plain_sbox(x, key).value;
    return Combination{constant, cs.is_recording() ? constant : LinearCombination()};
  };
  return as_variable(cs, permute(constants, state, cs.is_recording(), sbox));
}

}  // namespace

Fr poseidon(std::span<const Fr> inputs, PoseidonTag tag) {
  const auto& constants = PoseidonConstants::of_arity(inputs.size());
  State state;
  for (size_t i = 0; i < constants.width; ++i) {
    state[i].value =
        (i == 0 ? tag_value(tag, inputs.size()) : inputs[i - 1]) + constants.initial_keys[i];
  }
  return permute(constants, state, /*keeps_terms=*/false, plain_sbox).value;
}

Num poseidon(Synthesizer& cs, std::span<const Num> inputs, PoseidonTag tag) {
  const auto use = [&] {
    return GadgetUse{fmt::format("poseidon {} {}", inputs.size(), static_cast<int>(tag)),
                     variables_of(inputs)};
  };
  return cs.place(use, [&] { return constrained_hash(cs, inputs, tag_value(tag, inputs.size())); });
}

}  // namespace grotto

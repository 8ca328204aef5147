#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "r1cs/recorder.h"
#include "r1cs/witness.h"

namespace grotto {

class Synthesizer;

// A circuit as code: it calls gadgets on some particular data.
using Synthesis = std::function<void(Synthesizer&)>;

// Runs `synthesis` for its rows. Its data may be blank, since values play no part in the shape.
Circuit compile(const Synthesis& synthesis);

// Runs `synthesis` for its values. Throws bad_input listing every `require` that failed.
Witness generate_witness(const Circuit& circuit, const Synthesis& synthesis);

// What gadgets are written against. The same gadget code records the circuit's shape in one run and
// fills in a witness in another. Whatever only the shape needs is passed as a lambda, so that it
// costs a witness nothing.
class Synthesizer {
 public:
  bool is_recording() const { return recorder_ != nullptr; }

  Variable new_input(const Fr& value);

  Variable new_field(const Fr& value) {
    if (is_recording()) return recorder_->new_aux(1, /*is_field=*/true);
    if (next_.field >= witness_->fields.size()) throw_wrong_shape();
    witness_->fields[next_.field++] = value;
    return {next_.aux++};
  }

  // Up to 64 consecutive variables that hold the low `count` bits of `values`. Returns the first.
  Variable new_bits(uint64_t values, unsigned count) {
    if (is_recording()) return recorder_->new_aux(count, /*is_field=*/false);
    const size_t offset = size_t{input_count_} + next_.aux;
    if (count < 64) values &= (uint64_t{1} << count) - 1;
    if (offset >= own_bits_.begin + 64 && offset + 128 <= own_bits_.end) {
      witness_->bits.merge_alone(offset, values);
    } else {
      // Near either end, a word may hold another thread's bits too.
      if (offset + count > own_bits_.end) throw_wrong_shape();
      witness_->bits.merge(offset, values);
    }
    return {std::exchange(next_.aux, next_.aux + count)};
  }

  template <std::invocable MakeConstraint>
  void enforce(MakeConstraint&& make_constraint) {
    if (is_recording()) recorder_->add_row(std::forward<MakeConstraint>(make_constraint)());
  }

  // Runs `body` as a gadget that the circuit uses many times. `describe` returns its GadgetUse.
  template <std::invocable Describe, std::invocable Body>
  auto place(Describe&& describe, Body&& body) {
    if (!is_recording()) return std::forward<Body>(body)();
    return recorder_->place(std::forward<Describe>(describe)(), std::forward<Body>(body));
  }

  // Runs body(cs, 0) to body(cs, count - 1), which must all have one shape. Each then has a known
  // range of the witness, and they fill it in parallel.
  void repeat(size_t count, const std::function<void(Synthesizer&, size_t)>& body);

  // Notes what is wrong with the data if it cannot satisfy the circuit.
  template <std::invocable Describe>
  void require(bool holds, Describe&& describe) {
    if (!holds && !is_recording()) faults_.push_back(std::forward<Describe>(describe)());
  }

 private:
  friend Circuit compile(const Synthesis& synthesis);
  friend Witness generate_witness(const Circuit& circuit, const Synthesis& synthesis);

  struct Position {
    uint32_t input = 0;
    uint32_t aux = 0;
    uint32_t field = 0;

    bool operator==(const Position&) const = default;
  };

  struct BitRange {
    size_t begin = 0;
    size_t end = 0;
  };

  explicit Synthesizer(Recorder& recorder) : recorder_(&recorder) {}
  Synthesizer(Witness& witness, uint32_t input_count, Position start, Position end)
      : witness_(&witness),
        input_count_(input_count),
        next_(start),
        own_bits_{size_t{input_count} + start.aux,
                  std::min(size_t{input_count} + end.aux, witness.bits.size())} {}

  [[noreturn]] static void throw_wrong_shape();

  Recorder* recorder_ = nullptr;
  Witness* witness_ = nullptr;
  uint32_t input_count_ = 0;
  Position next_;
  BitRange own_bits_;
  std::vector<std::string> faults_;
};

}  // namespace grotto

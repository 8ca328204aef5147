#include "r1cs/synthesizer.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/parallel.h"

namespace grotto {

Circuit compile(const Synthesis& synthesis) {
  Recorder recorder;
  Synthesizer cs(recorder);
  synthesis(cs);
  return std::move(recorder).finish();
}

Witness generate_witness(const Circuit& circuit, const Synthesis& synthesis) {
  Witness witness(circuit);
  const Synthesizer::Position end{circuit.input_count, circuit.aux_count, circuit.fields.count()};
  Synthesizer cs(witness, circuit.input_count, {.field = circuit.input_count}, end);
  cs.new_input(Fr::one());
  synthesis(cs);

  if (cs.next_ != end) Synthesizer::throw_wrong_shape();

  // A circuit that pads itself by repeating its data repeats the data's faults too.
  cs.faults_.erase(std::unique(cs.faults_.begin(), cs.faults_.end()), cs.faults_.end());
  if (!cs.faults_.empty()) throw bad_input("{}", fmt::join(cs.faults_, "; "));
  return witness;
}

Variable Synthesizer::new_input(const Fr& value) {
  if (is_recording()) return recorder_->new_input();
  if (next_.input >= input_count_) throw_wrong_shape();
  witness_->fields[next_.input] = value;
  return kOne.after(next_.input++);
}

void Synthesizer::repeat(size_t count, const std::function<void(Synthesizer&, size_t)>& body) {
  if (is_recording() || count < 2) {
    for (size_t i = 0; i < count; ++i) body(*this, i);
    return;
  }

  // The first run measures the stride.
  const Position start = next_;
  body(*this, 0);
  const auto start_of = [start, second = next_](uint32_t run) {
    return Position{start.input + run * (second.input - start.input),
                    start.aux + run * (second.aux - start.aux),
                    start.field + run * (second.field - start.field)};
  };

  std::vector<std::vector<std::string>> faults(count - 1);
  parallel_for(count - 1, [&](size_t i) {
    const uint32_t run = i + 1;
    Synthesizer cs(*witness_, input_count_, start_of(run), start_of(run + 1));
    body(cs, run);
    if (cs.next_ != start_of(run + 1)) throw_wrong_shape();
    faults[i] = std::move(cs.faults_);
  });
  for (const auto& some : faults) faults_.insert(faults_.end(), some.begin(), some.end());
  next_ = start_of(count);
}

void Synthesizer::throw_wrong_shape() {
  throw std::logic_error("the witness does not have the circuit's shape");
}

}  // namespace grotto

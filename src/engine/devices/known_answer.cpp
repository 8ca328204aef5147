#include "engine/devices/known_answer.h"

#include <sys/mman.h>

#include <fstream>

#include "backend/cpu/cpu_backend.h"
#include "gadgets/packing.h"
#include "gadgets/poseidon.h"
#include "groth16/prover.h"
#include "groth16/setup.h"
#include "groth16/verifier.h"

namespace grotto {
namespace {

// It has bits and field values, so every kind of kernel runs, and rows enough for two NTT passes.
void hash_and_unpack(Synthesizer& cs, const Fr& input) {
  const Num x = new_public_num(cs, input);
  cs.repeat(2, [&](Synthesizer& round, size_t i) {
    unpack(round, poseidon(round, std::array{x, new_num(round, Fr(i))}));
  });
}

// Back ends read keys from files, and a daemon may have no folder that it can write to.
KeyFile make_key_in_memory(const Circuit& circuit) {
  Bytes contents(KeyLayout::of(circuit).file_size());
  run_setup(circuit, {Fr(2), Fr(3), Fr(5), Fr(7), Fr(11)}, *cpu::make_backend(), contents,
            ignore_progress);
  const Descriptor file(memfd_create("known-answer.params", MFD_CLOEXEC));
  const std::string path = fmt::format("/proc/self/fd/{}", file.number());
  std::ofstream(path) << as_text(contents);
  return KeyFile(path);
}

}  // namespace

bool gives_known_answer(Backend& device, const Checkpoint& checkpoint) {
  const Fr input(13);
  const Synthesis synthesis = [&](Synthesizer& cs) { hash_and_unpack(cs, input); };
  const Circuit circuit = compile(synthesis);
  const ProvingKey key(make_key_in_memory(circuit), circuit);

  HostCopy no_copy;
  const Room room{.urgency = Urgency::critical, .is_for_known_answer = true};
  const KeySums sums =
      device.load(key, no_copy, room, [&](uint64_t /*done*/, uint64_t /*total*/) { checkpoint(); })
          ->sum_all(generate_witness(circuit, synthesis));
  const Bytes proof = assemble_proof(key.verifying_key(), sums, Blinding::fresh()).encode();
  try {
    verify(key.verifying_key(), std::array{input}, ByteView(proof).first<Proof::kSize>());
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace grotto

#include "engine/devices/known_answer.h"

#include <sys/mman.h>

#include <fstream>

#include "backend/cpu/cpu_backend.h"
#include "gadgets/packing.h"
#include "gadgets/poseidon.h"
#include "groth16/derived_setup.h"
#include "groth16/prover.h"
#include "groth16/verifier.h"

namespace grotto {
namespace {

// It has bits and field values, so every kind of kernel runs, and rows enough for two NTT passes.
Synthesis statement_about(const Fr& input) {
  return [input](Synthesizer& cs) {
    const Num x = new_public_num(cs, input);
    cs.repeat(2, [&](Synthesizer& round, size_t i) {
      unpack(round, poseidon(round, std::array{x, new_num(round, Fr(i))}));
    });
  };
}

// Back ends read keys from files, and a daemon may have no folder that it can write to.
template <class File>
File open_in_memory(ByteView contents) {
  const Descriptor file(memfd_create("known-answer", MFD_CLOEXEC));
  const std::string path = fmt::format("/proc/self/fd/{}", file.number());
  std::ofstream(path) << as_text(contents);
  return File(path);
}

bool proves(Backend& device, const ProvingKey& key, const Fr& input, const Checkpoint& checkpoint) {
  HostCopy no_copy;
  const Room room{.urgency = Urgency::critical, .is_for_known_answer = true};
  const auto loaded =
      device.load(key, no_copy, room, [&](uint64_t /*done*/, uint64_t /*total*/) { checkpoint(); });
  const KeySums sums = loaded->sum_all(generate_witness(key.circuit(), statement_about(input)));
  const Bytes proof = assemble_proof(key.verifying_key(), sums, Blinding::fresh()).encode();
  try {
    verify(key.verifying_key(), std::array{input}, ByteView(proof).first<Proof::kSize>());
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

// The two forms of key have kernels of their own, so the statement is proved with each.
bool gives_known_answer(Backend& device, const Checkpoint& checkpoint) {
  const Fr input(13);
  const Circuit circuit = compile(statement_about(input));
  const Trapdoor trapdoor{Fr(2), Fr(3), Fr(5), Fr(7), Fr(11)};
  const auto maker = cpu::make_backend();

  Bytes params(KeyLayout::of(circuit).file_size());
  run_setup(circuit, trapdoor, *maker, params, ignore_progress);
  const ProvingKey plain(open_in_memory<KeyFile>(params), circuit);
  if (!proves(device, plain, input, checkpoint)) return false;

  Bytes derived(DerivedLayout::of(circuit).file_size());
  run_derived_setup(circuit, trapdoor, plain.verifying_key(),
                    generate_witness(circuit, statement_about(Fr(17))), *maker, derived,
                    ignore_progress);
  return proves(device,
                {open_in_memory<KeyFile>(params), circuit, open_in_memory<DerivedKeyFile>(derived)},
                input, checkpoint);
}

}  // namespace grotto

#include "support/toy_circuit.h"

#include "gadgets/packing.h"
#include "gadgets/poseidon.h"
#include "groth16/derived_key_format.h"
#include "groth16/derived_setup.h"
#include "support/seeded.h"

namespace grotto::test {
namespace {

Trapdoor toy_trapdoor() {
  Seeded random;
  return {random.scalar(), random.scalar(), random.scalar(), random.scalar(), random.scalar()};
}

}  // namespace

Partition toy_partition(uint64_t seed, size_t rounds) {
  const Fr x(seed);
  const Fr y = x.pow(3);
  return {{x, y}, [=](Synthesizer& cs) {
            const Num input = new_public_num(cs, x);
            const Num cube = multiply(cs, multiply(cs, input, input), input);
            cs.require(enforce_equal(cs, new_public_num(cs, y), cube),
                       [] { return "not the cube"; });
            new_bit(cs, seed % 2 == 1);
            cs.repeat(rounds, [&](Synthesizer& run, size_t i) {
              const Bits bits = unpack(run, poseidon(run, std::array{input, new_num(run, Fr(i))}));
              Bits mixed;
              for (size_t j = 0; j < 16; ++j)
                mixed.push_back(bit_majority(run, bits[j], !bits[j + 1], bits[j + 2]));
              pick(run, bits[0], pack(run, mixed), cube);
            });
          }};
}

Circuit toy_circuit(size_t rounds) { return compile(toy_partition(0, rounds).synthesis); }

Bytes toy_key(const Circuit& circuit, Backend& backend) {
  Bytes file(KeyLayout::of(circuit).file_size());
  run_setup(circuit, toy_trapdoor(), backend, file, ignore_progress);
  return file;
}

Bytes toy_derived_key(const Circuit& circuit, const Witness& reference, Backend& backend) {
  const Bytes params = toy_key(circuit, backend);
  ByteReader reader(params);
  Bytes file(DerivedLayout::of(circuit).file_size());
  run_derived_setup(circuit, toy_trapdoor(), VerifyingKey::decode(reader), reference, backend, file,
                    ignore_progress);
  return file;
}

}  // namespace grotto::test

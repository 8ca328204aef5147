// compare_key_forms REQUEST PROOF PARAMS_DIR DERIVED_DIR
//
// Proves a request with the plain key and with the derived key, on the first GPU or else the CPU.
// The blinding is fixed, which no real proof's may be, so the two must be the same bytes. It writes
// the proof if they are.
#include "api/request_file.h"
#include "engine/devices/devices.h"
#include "filecoin/key_directory.h"
#include "filecoin/proof_kinds.h"
#include "groth16/prover.h"

namespace grotto::test {
namespace {

Bytes prove(const ProvingKey& key, const Statement& statement, Backend& device) {
  HostCopy no_copy;
  const auto loaded = device.load(key, no_copy, {}, ignore_progress);
  Bytes proof;
  for (const Partition& partition : statement.partitions) {
    const KeySums sums = loaded->sum_all(generate_witness(key.circuit(), partition.synthesis));
    append(proof, assemble_proof(key.verifying_key(), sums, {Fr(3), Fr(5)}).encode());
  }
  return proof;
}

void compare(std::span<char*> arguments) {
  if (arguments.size() != 5) throw bad_input("usage: REQUEST PROOF PARAMS_DIR DERIVED_DIR");
  const Statement statement = decode_request(read_request_file(arguments[1]));
  const CircuitId& id = statement.circuit;
  const Circuit circuit = compile_circuit(id);
  const KeyDirectory keys(arguments[3], KeyDirectory::Trust::development_too, arguments[4]);
  const ProvingKey plain(keys.open(id), circuit);
  const ProvingKey derived(keys.open(id), circuit, DerivedKeyFile(keys.derived_path(id)));

  const Backends devices = open_devices({});
  const Bytes proof = prove(derived, statement, *devices.front());
  if (proof != prove(plain, statement, *devices.front()))
    throw Error(Cause::bad_key, "the two forms give different proofs");
  write_file(arguments[2], proof);
}

}  // namespace
}  // namespace grotto::test

int main(int count, char** arguments) {
  try {
    grotto::test::compare({arguments, static_cast<size_t>(count)});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

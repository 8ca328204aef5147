#include "filecoin/statement.h"

#include "base/error.h"
#include "groth16/verifier.h"

namespace grotto {

void verify(const VerifyingKey& key, const Statement& statement, ByteView proof) {
  const size_t size = statement.partitions.size() * Proof::kSize;
  if (proof.size() != size) {
    throw bad_input("a {} proof has {} bytes, not {}", statement.circuit.name(), size,
                    proof.size());
  }
  ByteReader reader(proof);
  for (size_t k = 0; k < statement.partitions.size(); ++k) {
    in_context(fmt::format("partition {} is invalid", k), [&] {
      verify(key, statement.partitions[k].public_inputs, reader.take<Proof::kSize>());
    });
  }
}

}  // namespace grotto

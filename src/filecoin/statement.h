#pragma once

#include <optional>
#include <string>
#include <vector>

#include "filecoin/circuit_id.h"
#include "groth16/verifying_key.h"
#include "r1cs/synthesizer.h"

namespace grotto {

struct Partition {
  // Derived as the chain derives them, never read back from the witness. Without the constant 1.
  std::vector<Fr> public_inputs;
  Synthesis synthesis;
};

// A decoded request. From here on the four kinds of proof are treated alike.
struct Statement {
  CircuitId circuit;
  std::vector<Partition> partitions;
  std::vector<std::string> warnings;
  uint64_t size_in_bytes = 0;  // Roughly, of all that the partitions hold on to.

  // As far as the payload itself names them.
  std::optional<uint64_t> miner;
  std::optional<uint64_t> sector;
};

// Throws bad_input unless `proof` is a valid proof of each partition, in order.
void verify(const VerifyingKey& key, const Statement& statement, ByteView proof);

}  // namespace grotto

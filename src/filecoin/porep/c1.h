// The output of sealing's first commit phase, less the parts that only the vanilla verifier reads.
#pragma once

#include <optional>

#include "filecoin/porep/graph.h"
#include "filecoin/vanilla.h"

namespace grotto::porep {

// A node's label in every layer. Their hash is a leaf of tree C.
struct Column {
  std::vector<Fr> labels;
  MerkleProof opening;
};

struct ChallengeProof {
  uint64_t node = 0;
  MerkleProof data;     // In tree D.
  MerkleProof replica;  // In tree R.
  Column column;
  std::array<Column, kParents> parents;
};

struct C1 {
  SealType type;
  Fr replica_id;
  Fr comm_d;
  Fr comm_r;
  Bytes32 seed{};
  Bytes32 ticket{};
  std::vector<std::vector<ChallengeProof>> partitions;

  // Known only if a wrapper says.
  std::optional<Bytes32> prover_id;
  std::optional<uint64_t> sector_number;
};

// Reads a bare C1 document, lotus-bench's wrapper or damocles' wrapper.
C1 read_c1(std::string_view json);

// Writes lotus-bench's wrapper, as Curio sends it, around a complete C1 document.
std::string write_c1(const C1& c1);

}  // namespace grotto::porep

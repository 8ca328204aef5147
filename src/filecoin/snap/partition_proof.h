#pragma once

#include "filecoin/vanilla.h"

namespace grotto::snap {

struct ChallengeProof {
  MerkleProof old_replica;
  MerkleProof data;
  MerkleProof new_replica;
};

// One partition's vanilla proof.
struct PartitionProof {
  Fr comm_c;
  std::vector<Fr> apex_leaves;
  std::vector<ChallengeProof> challenges;

  static PartitionProof decode(std::string_view bincode);
  std::string encode(SectorSize size) const;
};

}  // namespace grotto::snap

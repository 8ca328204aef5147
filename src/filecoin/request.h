#pragma once

#include <optional>
#include <string>
#include <vector>

#include "filecoin/circuit_id.h"

namespace grotto {

// What a caller wants proved. Nothing in it has been checked yet.
struct Request {
  ProofKind kind = ProofKind::porep;
  uint64_t registered_proof = 0;  // PoRep ignores it and takes the type from its payload.

  std::string vanilla_proof;  // PoRep: a C1 output in JSON, bare or wrapped.
  std::vector<std::string>
      vanilla_proofs;  // Bincode: one a sector (PoSt) or partition (SnapDeals).

  // PoRep checks these against the replica id. They override what a wrapper says.
  std::optional<uint64_t> miner_id;
  std::optional<uint64_t> sector_number;

  std::string randomness;  // PoSt
  uint32_t partition_index = 0;

  std::string comm_r_old;  // SnapDeals
  std::string comm_r_new;
  std::string comm_d_new;

  uint64_t payload_size() const {
    uint64_t size = vanilla_proof.size();
    for (const std::string& proof : vanilla_proofs) size += proof.size();
    return size;
  }
};

}  // namespace grotto

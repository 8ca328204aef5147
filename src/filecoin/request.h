#pragma once

#include <optional>
#include <string>
#include <vector>

#include "filecoin/circuit_id.h"

namespace grotto {

// Far more than any real request has. Readers refuse more before they store any, because even an
// empty vanilla proof takes memory.
inline constexpr size_t kMostVanillaProofs = 1 << 16;

// What a caller wants proved. Nothing in it has been checked yet.
struct Request {
  ProofKind kind = ProofKind::porep;
  uint64_t registered_proof = 0;  // PoRep ignores it and takes the type from its payload.

  std::string vanilla_proof;  // PoRep: a C1 output in JSON, bare or wrapped.
  // In bincode, one for each sector (PoSt) or partition (SnapDeals).
  std::vector<std::string> vanilla_proofs;

  // PoRep checks these against the replica id. They override what a wrapper says.
  std::optional<uint64_t> miner_id;
  std::optional<uint64_t> sector_number;

  std::string randomness;  // PoSt
  uint32_t partition_index = 0;

  std::string comm_r_old;  // SnapDeals
  std::string comm_r_new;
  std::string comm_d_new;

  // An upper bound on the memory that the request's data takes.
  uint64_t payload_size() const {
    // A proof's string object, a spare one in a vector that grew by doubling, and malloc's header.
    constexpr uint64_t kOverheadPerProof = 2 * sizeof(std::string) + 32;
    uint64_t size = vanilla_proof.size() + randomness.size() + comm_r_old.size() +
                    comm_r_new.size() + comm_d_new.size();
    for (const std::string& proof : vanilla_proofs) size += proof.size() + kOverheadPerProof;
    return size;
  }
};

}  // namespace grotto

// The vanilla proofs of a WindowPoSt or WinningPoSt, from sector files.
#pragma once

#include <map>

#include "filecoin/post/post_type.h"
#include "filecoin/request.h"
#include "sectors/replica.h"

namespace grotto::sectors {

struct ChallengedSector {
  uint64_t number = 0;
  Fr comm_r;
  std::vector<uint64_t> leaves;

  // In bincode. These two throw with the causes that a Read gives.
  std::string prove(const ReplicaFiles& files, SectorSize size, ReadWatch& watch) const;

  // Throws unless a proof that was made elsewhere is sound, and answers this challenge.
  void check(std::string_view vanilla_proof, SectorSize size) const;
};

// For a caller that names the files and leaves the challenges to us.
struct PostOrder {
  struct Sector {
    Fr comm_r;
    ReplicaFiles files;
  };

  post::PostType type;
  Fr randomness;
  std::map<uint64_t, Sector> sectors;  // By number, which is the chain's order.
  std::optional<uint64_t> miner;       // Only for reports: no proof depends on it.
};

struct PostRequests {
  std::vector<Request> partitions;         // None if there is any fault.
  std::map<uint64_t, std::string> faults;  // By sector number.

  void throw_any_fault() const;
};

Patience patience_for(ProofKind kind, Clock::duration limit);

// Trouble of our own is no sector's fault, and is thrown.
PostRequests read_post(const PostOrder& order, Readers& readers, const Patience& patience);

// It still lacks its vanilla proofs.
Request post_request(const post::PostType& type, const Fr& randomness, uint32_t partition);

}  // namespace grotto::sectors

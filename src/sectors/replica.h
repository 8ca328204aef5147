// Merkle paths from a sealed or updated replica. docs/sectors.md describes the files.
#pragma once

#include <filesystem>

#include "filecoin/vanilla.h"
#include "sectors/readers.h"

namespace grotto::sectors {

struct ReplicaFiles {
  std::filesystem::path replica;
  std::filesystem::path cache;  // The folder with p_aux and the tree files.
};

struct OpenedReplica {
  Fr comm_c;
  Fr comm_r_last;
  std::vector<MerkleProof> openings;  // Each leads to comm_r_last.

  Fr comm_r() const { return replica_commitment(comm_c, comm_r_last); }
  void require_comm_r(const Fr& wanted, const ReplicaFiles& files) const;
};

// An error names the file at fault, and is bad_input if that is missing or damaged.
OpenedReplica open_replica(const ReplicaFiles& files, SectorSize size,
                           std::span<const uint64_t> leaves, ReadWatch& watch);

}  // namespace grotto::sectors

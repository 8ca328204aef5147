#pragma once

#include "filecoin/vanilla.h"

namespace grotto::post {

// One sector's vanilla proof, upstream's FallbackPoStSectorProof.
struct SectorProof {
  uint64_t number = 0;
  Fr comm_r;
  Fr comm_c;
  Fr comm_r_last;
  std::vector<MerkleProof> openings;

  static SectorProof decode(std::string_view bincode);
  std::string encode(SectorSize size) const;

  // Throws unless it opens exactly these leaves, under comm_r_last. It hashes nothing.
  void check_openings(const Tree& tree, std::span<const uint64_t> challenges) const;
  bool paths_lead_to_root(const Tree& tree) const;

  // What is said of a sector whose hashes do not add up.
  std::string commitment_fault() const;
  std::string path_fault() const;
};

}  // namespace grotto::post

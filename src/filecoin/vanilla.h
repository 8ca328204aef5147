// What the vanilla proofs of every kind are made of.
#pragma once

#include <string_view>

#include "filecoin/circuit_id.h"
#include "gadgets/merkle.h"

namespace grotto {

// Values at or above the modulus are refused, never reduced. `what` names the value in errors.
Fr decode_element(ByteView bytes, std::string_view what);

// comm_r
Fr replica_commitment(const Fr& comm_c, const Fr& comm_r_last);

struct MerkleProof {
  Fr root;
  Fr leaf;
  MerklePath path;
  unsigned height = 0;

  static MerkleProof blank(const Tree& tree) {
    return {{}, {}, MerklePath::blank(tree), tree.height};
  }

  // Starts the next level up. The caller then appends its siblings to the path.
  void add_level(uint64_t sibling_count, uint64_t place);

  void check_shape(const Tree& tree) const;

  // Hashes the path outside any circuit.
  bool leads_to_root(const Tree& tree) const;
};

// The sector size of a PoSt or SnapDeals request whose first path has `height`. Type number 0 is
// what cuzk-bench sends when given none, so with it the payload decides.
SectorSize sector_size_of(uint64_t registered_proof, unsigned height);

}  // namespace grotto

#include "filecoin/post/sector_proof.h"

#include "base/error.h"
#include "filecoin/bincode.h"

namespace grotto::post {

SectorProof SectorProof::decode(std::string_view bincode) {
  BincodeReader reader(bincode);
  SectorProof proof{.number = reader.integer(), .comm_r = reader.element("comm_r")};
  if (reader.length("sectors in one vanilla proof", 1) != 1) throw bad_input("it holds no proof");
  proof.openings = reader.list("Merkle proofs", 66, [&] { return reader.merkle_proof(); });
  if (proof.openings.empty()) throw bad_input("it holds no Merkle proofs");
  proof.comm_c = reader.element("comm_c");
  proof.comm_r_last = reader.element("comm_r_last");
  return proof;
}

std::string SectorProof::encode(SectorSize size) const {
  BincodeWriter writer;
  writer.integer(number);
  writer.element(comm_r);
  writer.integer(1);
  writer.integer(openings.size());
  for (const MerkleProof& opening : openings)
    writer.merkle_proof(opening, size.replica_tree(), size.tiers());
  writer.element(comm_c);
  writer.element(comm_r_last);
  return std::move(writer).finish();
}

void SectorProof::check_openings(const Tree& tree, std::span<const uint64_t> challenges) const {
  if (openings.size() != challenges.size()) {
    throw bad_input("it has {} Merkle proofs, not {}", openings.size(), challenges.size());
  }
  for (size_t i = 0; i < challenges.size(); ++i) {
    const MerkleProof& opening = openings[i];
    opening.check_shape(tree);
    if (opening.path.index != challenges[i]) {
      throw bad_input("challenge {} opens leaf {}, but the randomness asks for leaf {}", i,
                      opening.path.index, challenges[i]);
    }
    if (opening.root != comm_r_last)
      throw bad_input("the root of challenge {} is not comm_r_last", i);
  }
}

bool SectorProof::paths_lead_to_root(const Tree& tree) const {
  return std::ranges::all_of(openings,
                             [&](const MerkleProof& path) { return path.leads_to_root(tree); });
}

std::string SectorProof::commitment_fault() const {
  return fmt::format("sector {}: comm_r is not the hash of comm_c and comm_r_last", number);
}

std::string SectorProof::path_fault() const {
  return fmt::format("sector {}: a Merkle path does not lead to comm_r_last", number);
}

}  // namespace grotto::post

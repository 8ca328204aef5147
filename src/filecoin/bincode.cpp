#include "filecoin/bincode.h"

#include "base/error.h"

namespace grotto {

size_t BincodeReader::length(std::string_view what, size_t longest) {
  const uint64_t length = integer();
  if (length > longest) {
    throw bad_input("a length prefix claims {} {}, but there can be at most {}", length, what,
                    longest);
  }
  return length;
}

// A Merkle proof starts with a tag that counts its upper tiers. If it has none, the root and leaf
// come before the path, and otherwise after it.
MerkleProof BincodeReader::merkle_proof() {
  const auto tag = load_little_endian<uint32_t>(reader_.take(sizeof(uint32_t)));
  if (tag > 2) throw bad_input("a Merkle proof has the unknown tag {}", tag);

  MerkleProof proof;
  for (uint32_t tier = 0; tag > 0 && tier <= tag; ++tier) read_levels(proof);
  proof.root = element("a Merkle root");
  proof.leaf = element("a Merkle leaf");
  if (tag == 0) read_levels(proof);
  // The room reserved for the path was a guess, which an odd shape can make several times too
  // large.
  std::vector<Fr>& siblings = proof.path.siblings;
  if (siblings.capacity() > siblings.size() + siblings.size() / 4) siblings.shrink_to_fit();
  return proof;
}

void BincodeReader::read_levels(MerkleProof& proof) {
  constexpr size_t kMostSiblings = 7;
  const size_t levels = length("Merkle levels", 31);
  for (size_t level = 0; level < levels; ++level) {
    std::array<Fr, kMostSiblings> siblings;
    const size_t count = length("siblings", kMostSiblings);
    for (size_t i = 0; i < count; ++i) siblings[i] = element("a Merkle path");
    proof.add_level(count, integer());
    std::vector<Fr>& path = proof.path.siblings;
    if (path.empty()) path.reserve((levels + 2) * count);  // Two upper tiers may add a level each.
    path.insert(path.end(), siblings.begin(), siblings.begin() + count);
  }
}

void BincodeWriter::merkle_proof(const MerkleProof& proof, const Tree& tree, unsigned tiers) {
  const auto levels = tree.levels();
  const uint32_t upper_tiers = tiers - 1;
  data_ += as_text(little_endian(upper_tiers));
  if (upper_tiers > 0) {
    write_levels(proof.path, std::span(levels).first(levels.size() - upper_tiers));
    for (const auto& level : std::span(levels).last(upper_tiers))
      write_levels(proof.path, {&level, 1});
  }
  element(proof.root);
  element(proof.leaf);
  if (upper_tiers == 0) write_levels(proof.path, levels);
}

void BincodeWriter::write_levels(const MerklePath& path, std::span<const Tree::Level> levels) {
  integer(levels.size());
  for (const Tree::Level& level : levels) {
    integer(level.arity() - 1);
    for (const Fr& sibling : level.siblings_in(path.siblings)) element(sibling);
    integer(level.place_of(path.index));
  }
}

}  // namespace grotto

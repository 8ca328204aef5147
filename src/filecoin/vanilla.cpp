#include "filecoin/vanilla.h"

#include "base/error.h"
#include "gadgets/poseidon.h"

namespace grotto {

Fr decode_element(ByteView bytes, std::string_view what) {
  Bytes32 array{};
  if (bytes.size() != array.size()) throw bad_input("{} has {} bytes, not 32", what, bytes.size());
  std::ranges::copy(bytes, array.begin());
  const auto element = Fr::from_bytes(array);
  if (!element) throw bad_input("{} holds a value outside the field", what);
  return *element;
}

Fr replica_commitment(const Fr& comm_c, const Fr& comm_r_last) {
  return poseidon(std::array{comm_c, comm_r_last});
}

void MerkleProof::add_level(uint64_t sibling_count, uint64_t place) {
  constexpr unsigned kTallest = 31;
  // No octal level sits above a binary one, so height and sibling count determine the shape.
  const bool is_octal = sibling_count == 7 && path.siblings.size() * 3 == size_t{height} * 7;
  if (!is_octal && sibling_count != 1) {
    throw bad_input("a Merkle path has a level with {} siblings", sibling_count);
  }
  if (place > sibling_count) {
    throw bad_input("a Merkle path has index {} among {} nodes", place, sibling_count + 1);
  }
  path.index |= place << height;
  height += is_octal ? 3 : 1;
  if (height > kTallest) throw bad_input("a Merkle path is longer than any sector's");
}

void MerkleProof::check_shape(const Tree& tree) const {
  if (height != tree.height || path.siblings.size() != tree.sibling_count()) {
    throw bad_input("a Merkle path has {} siblings over 2^{} leaves, not {} over 2^{}",
                    path.siblings.size(), height, tree.sibling_count(), tree.height);
  }
}

bool MerkleProof::leads_to_root(const Tree& tree) const {
  Fr node = leaf;
  for (const Tree::Level& level : tree.levels()) {
    const auto siblings = level.siblings_in(path.siblings);
    std::vector<Fr> children(siblings.begin(), siblings.end());
    children.insert(children.begin() + static_cast<ptrdiff_t>(level.place_of(path.index)), node);
    node = hash_children(tree.hash, children);
  }
  return node == root;
}

SectorSize sector_size_of(uint64_t registered_proof, unsigned height) {
  const SectorSize found = SectorSize::of_height(height);
  const SectorSize stated = SectorSize::of_registered_proof(registered_proof);
  if (registered_proof != 0 && stated != found) {
    throw bad_input("registered proof {} is for {} sectors, but the payload is for {}",
                    registered_proof, stated.long_name(), found.long_name());
  }
  return found;
}

}  // namespace grotto

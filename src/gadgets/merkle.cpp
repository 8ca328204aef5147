#include "gadgets/merkle.h"

#include "base/crypto.h"
#include "gadgets/insertion.h"
#include "gadgets/packing.h"
#include "gadgets/poseidon.h"
#include "gadgets/sha256.h"

namespace grotto {

std::vector<Tree::Level> Tree::levels() const {
  std::vector<Level> levels;
  size_t siblings = 0;
  for (unsigned bit = 0; bit < height; bit += levels.back().bit_count) {
    levels.push_back({bit, hash == Hash::poseidon && height - bit >= 3 ? 3U : 1U, siblings});
    siblings += levels.back().arity() - 1;
  }
  return levels;
}

size_t Tree::sibling_count() const {
  return hash == Hash::poseidon ? height / 3 * 7 + height % 3 : height;
}

Fr hash_children(Tree::Hash hash, std::span<const Fr> children) {
  if (hash == Tree::Hash::poseidon) return poseidon(children);
  return Fr::from_digest(sha256({children[0].to_bytes(), children[1].to_bytes()}));
}

Num hash_children(Synthesizer& cs, Tree::Hash hash, std::span<const Num> children) {
  if (hash == Tree::Hash::poseidon) return poseidon(cs, children);
  Words message;
  for (const Num& child : children) {
    std::ranges::copy(unpack_to_words(cs, child), std::back_inserter(message));
  }
  return sha256_to_num(cs, std::move(message));
}

Num climb(Synthesizer& cs, const Tree& tree, Num leaf, std::span<const Bit> index,
          const Nums& siblings) {
  Num node = leaf;
  for (const Tree::Level& level : tree.levels()) {
    const auto place = index.subspan(level.first_bit, level.bit_count);
    node = hash_children(cs, tree.hash, insert(cs, node, place, level.siblings_in(siblings)));
  }
  return node;
}

bool enforce_inclusion(Synthesizer& cs, const Tree& tree, Num leaf, const MerklePath& path,
                       const Num& root) {
  Num node = leaf;
  Bits index;
  for (const Tree::Level& level : tree.levels()) {
    const Bits place = new_bits(cs, level.place_of(path.index), level.bit_count);
    const Nums siblings = new_nums(cs, level.siblings_in(path.siblings));
    node = hash_children(cs, tree.hash, insert(cs, node, place, siblings));
    index.insert(index.end(), place.begin(), place.end());
  }
  pack_into_input(cs, index);
  return enforce_equal(cs, node, root);
}

}  // namespace grotto

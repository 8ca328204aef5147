#include "filecoin/sampling.h"

#include "base/parallel.h"

namespace grotto {
namespace {

uint64_t parent_of(uint64_t index, const Tree::Level& level) {
  return index >> (level.first_bit + level.bit_count) << (level.first_bit + level.bit_count);
}

}  // namespace

SampleTree SampleTree::sparse(const Tree& tree, Nodes leaves, SampleRandom& random) {
  return {tree, std::move(leaves), ~uint64_t{0}, [&] { return random.element(); }};
}

SampleTree SampleTree::periodic(const Tree& tree, unsigned region_bits,
                                const std::function<Fr(uint64_t)>& leaf) {
  constexpr uint64_t kPeriod = 8;
  const unsigned shift = tree.height - region_bits;
  Nodes leaves;
  for (uint64_t region = 0; region < uint64_t{1} << region_bits; ++region) {
    for (uint64_t i = 0; i < kPeriod; ++i) leaves[region << shift | i] = leaf(region << shift | i);
  }
  return {tree, std::move(leaves), ~uint64_t{0} << shift | (kPeriod - 1), nullptr};
}

SampleTree::SampleTree(const Tree& tree, Nodes leaves, uint64_t mask,
                       const std::function<Fr()>& filler)
    : tree_(tree), mask_(mask), rows_{std::move(leaves)} {
  for (const Tree::Level& level : tree.levels()) {
    Nodes& row = rows_.back();
    Nodes parents;
    for (const auto& entry : row) parents.try_emplace(parent_of(entry.first, level));

    std::vector<Fr> children;
    std::vector<Fr*> hashes;
    for (auto& [first_leaf, hash] : parents) {
      hashes.push_back(&hash);
      for (uint64_t place = 0; place < level.arity(); ++place) {
        const auto [child, is_new] =
            row.try_emplace((first_leaf | place << level.first_bit) & mask);
        if (is_new) child->second = filler();
        children.push_back(child->second);
      }
    }
    parallel_for(hashes.size(), [&](size_t i) {
      *hashes[i] =
          hash_children(tree.hash, std::span(children).subspan(i * level.arity(), level.arity()));
    });
    rows_.push_back(std::move(parents));
  }
}

MerkleProof SampleTree::open(uint64_t index) const {
  MerkleProof proof{root(), leaf(index), {index, {}}, tree_.height};
  size_t row = 0;
  for (const Tree::Level& level : tree_.levels()) {
    for (uint64_t place = 0; place < level.arity(); ++place) {
      if (place == level.place_of(index)) continue;
      proof.path.siblings.push_back(node(row, parent_of(index, level) | place << level.first_bit));
    }
    ++row;
  }
  return proof;
}

}  // namespace grotto

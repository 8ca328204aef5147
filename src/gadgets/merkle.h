#pragma once

#include <span>
#include <vector>

#include "gadgets/num.h"

namespace grotto {

// The shape of a tree with 2^height leaves.
struct Tree {
  enum class Hash : uint8_t {
    sha256,    // Binary.
    poseidon,  // Of arity 8, with a binary level on top if one bit of height is left over.
  };

  // One step up from a node to its parent.
  struct Level {
    unsigned first_bit;  // Of the leaf's index.
    unsigned bit_count;
    size_t first_sibling;  // In MerklePath::siblings.

    size_t arity() const { return size_t{1} << bit_count; }
    size_t place_of(uint64_t leaf_index) const { return (leaf_index >> first_bit) % arity(); }

    template <class T>
    std::span<const T> siblings_in(const std::vector<T>& siblings) const {
      return std::span(siblings).subspan(first_sibling, arity() - 1);
    }
  };

  Hash hash;
  unsigned height;

  std::vector<Level> levels() const;  // From the leaves up.
  size_t sibling_count() const;
};

struct MerklePath {
  uint64_t index = 0;
  std::vector<Fr> siblings;  // From the leaf up, and from left to right within a level.

  static MerklePath blank(const Tree& tree) { return {0, std::vector<Fr>(tree.sibling_count())}; }
};

Fr hash_children(Tree::Hash hash, std::span<const Fr> children);
Num hash_children(Synthesizer& cs, Tree::Hash hash, std::span<const Num> children);

// The root above `leaf`, for an index and siblings that are variables already.
Num climb(Synthesizer& cs, const Tree& tree, Num leaf, std::span<const Bit> index,
          const Nums& siblings);

// Proves that `leaf` is under `root`, at an index that becomes a public input. Tells whether it is.
[[nodiscard]] bool enforce_inclusion(Synthesizer& cs, const Tree& tree, Num leaf,
                                     const MerklePath& path, const Num& root);

}  // namespace grotto

#pragma once

#include <array>
#include <vector>

#include "filecoin/porep/seal_type.h"

namespace grotto::porep {

inline constexpr size_t kDrgParents = 6;
inline constexpr size_t kExpanderParents = 8;
inline constexpr size_t kParents = kDrgParents + kExpanderParents;

// A label hashes this many parent labels, going round the ones it has.
inline constexpr size_t kLabelInputs = 37;

// One of the distinct labels that a label depends on.
struct LabelSource {
  size_t parent;
  size_t layer;
};

// DRG parents lie in the same layer, and expander parents in the one before. Layers count from 0.
std::vector<LabelSource> label_sources(size_t layer);

// The stacked graph. A node's parents are computed on demand, so no parent cache is needed.
class Graph {
 public:
  explicit Graph(const SealType& type);

  // The DRG parents, then the expander parents.
  std::array<uint32_t, kParents> parents(uint32_t node) const;

 private:
  std::array<uint32_t, kDrgParents> drg_parents(uint32_t node) const;
  uint32_t expander_parent(uint32_t node, size_t index) const;
  uint64_t feistel(uint64_t value) const;

  uint64_t nodes_;
  bool is_v1_0_;
  Bytes32 drg_seed_;
  Bytes32 feistel_keys_;
};

}  // namespace grotto::porep

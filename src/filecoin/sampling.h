// Tools for making valid inputs without sealing. Circuits and verifiers look only at opened paths,
// so the rest of a tree need not exist. This is of no use against the network, which draws its
// challenges after the roots are fixed.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <random>

#include "filecoin/vanilla.h"

namespace grotto {

inline constexpr uint64_t kSampleMiner = 1000;

struct SampleOptions {
  uint64_t seed = 0;
  std::optional<uint64_t> registered_proof;  // By default, the type that Curio sends.
  std::optional<size_t> sectors;             // WindowPoSt. By default, a full partition.
  uint32_t partition_index = 0;              // WindowPoSt.
  bool is_cc = false;  // PoRep: an empty sector (committed capacity), whose data is all zeros.
};

class SampleRandom {
 public:
  explicit SampleRandom(uint64_t seed) : generator_(seed) {}

  uint64_t integer() { return generator_(); }
  Bytes32 bytes() {
    return std::bit_cast<Bytes32>(Fr::Limbs{integer(), integer(), integer(), integer()});
  }
  Fr element() { return Fr::from_digest(bytes()); }

 private:
  std::mt19937_64 generator_;
};

class SampleTree {
 public:
  using Nodes = std::map<uint64_t, Fr>;  // By the index of the first leaf below.

  // Only the given leaves can be opened. All that hangs off their paths is random.
  static SampleTree sparse(const Tree& tree, Nodes leaves, SampleRandom& random);

  // A whole tree, which is small because it is made of 2^region_bits regions that each repeat a
  // few leaves. `leaf` is called for the distinct indices only.
  static SampleTree periodic(const Tree& tree, unsigned region_bits,
                             const std::function<Fr(uint64_t)>& leaf);

  const Fr& root() const { return rows_.back().at(0); }
  const Fr& leaf(uint64_t index) const { return node(0, index); }
  const Fr& node(size_t row, uint64_t first_leaf) const {
    return rows_[row].at(first_leaf & mask_);
  }
  MerkleProof open(uint64_t index) const;

 private:
  SampleTree(const Tree& tree, Nodes leaves, uint64_t mask, const std::function<Fr()>& filler);

  Tree tree_;
  uint64_t mask_;  // The bits of an index that matter.
  std::vector<Nodes> rows_;
};

}  // namespace grotto

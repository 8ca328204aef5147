#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gadgets/merkle.h"

namespace grotto {

// In the order of cuzk's enum.
enum class ProofKind : uint8_t { porep, snap, wpost, winning };

inline constexpr std::array kProofKinds{ProofKind::porep, ProofKind::snap, ProofKind::wpost,
                                        ProofKind::winning};

// Picks from one choice for each kind, in the order above. Use this rather than `==` wherever the
// kinds differ, so that a new kind does not compile until it has been given a choice there.
template <class T, size_t kCount>
constexpr T by_kind(ProofKind kind, const T (&choices)[kCount]) {
  static_assert(kCount == kProofKinds.size(), "every kind of proof needs a choice here");
  return choices[static_cast<size_t>(kind)];
}

constexpr std::string_view kind_name(ProofKind kind) {
  switch (kind) {
    case ProofKind::porep:
      return "porep";
    case ProofKind::snap:
      return "snap";
    case ProofKind::wpost:
      return "wpost";
    case ProofKind::winning:
      return "winning";
  }
  return {};
}

static_assert(kind_name(ProofKind{kProofKinds.size()}).empty(), "kProofKinds lacks a kind");

class SectorSize {
 public:
  static constexpr unsigned kCount = 5;

  // Each family of registered proof numbers runs through the sizes from the smallest up.
  static SectorSize of_registered_proof(uint64_t number) { return SectorSize(number % kCount); }
  static SectorSize of_height(unsigned height);
  static std::optional<SectorSize> named(std::string_view name);  // "32g", "32GB" or "32GiB".

  unsigned index() const { return index_; }
  unsigned height() const;  // log2 of the number of nodes
  uint64_t nodes() const { return uint64_t{1} << height(); }
  uint64_t bytes() const { return nodes() * sizeof(Bytes32); }
  bool is_for_production() const { return height() >= 30; }

  std::string_view short_name() const;  // "32g"
  std::string_view long_name() const;   // "32GiB"

  Tree data_tree() const { return {Tree::Hash::sha256, height()}; }
  Tree replica_tree() const {
    return {Tree::Hash::poseidon, height()};
  }  // Tree C has this shape too.

  // Upstream keeps a large replica tree as one, two or three tiers of trees, and both its file
  // names and its proofs show which.
  unsigned tiers() const { return is_for_production() ? height() - 28 : 1; }

  auto operator<=>(const SectorSize&) const = default;

 private:
  explicit SectorSize(unsigned index) : index_(index) {}

  unsigned index_;
};

struct CircuitId {
  ProofKind kind;
  SectorSize size;

  static std::vector<CircuitId> all();
  static CircuitId parse(std::string_view name);
  std::string name() const;  // "porep-32g"

  auto operator<=>(const CircuitId&) const = default;
};

}  // namespace grotto

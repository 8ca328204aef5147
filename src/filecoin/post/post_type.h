#pragma once

#include <stdexcept>

#include "filecoin/circuit_id.h"

namespace grotto::post {

// Like by_kind, for code that only a PoSt reaches. A new kind of PoSt needs a third choice, and no
// caller compiles until it has given one.
template <class T>
constexpr T window_or_winning(ProofKind kind, T for_window, T for_winning) {
  switch (kind) {
    case ProofKind::wpost:
      return for_window;
    case ProofKind::winning:
      return for_winning;
    case ProofKind::porep:
    case ProofKind::snap:
      break;
  }
  throw std::logic_error("a sealing proof is not a PoSt");
}

// WindowPoSt and WinningPoSt are one circuit in two shapes: a row of slots, each opening some
// leaves of one sector.
struct Shape {
  size_t slots;
  size_t challenges;  // In each slot.

  static Shape of(const CircuitId& id);
};

// A registered PoSt proof.
struct PostType {
  enum class Family : uint8_t { winning, window_v1_0, window_v1_2 };

  Family family;
  SectorSize size;

  // Number 0, which is what cuzk-bench sends by default, stands for the kind's current family.
  static Family family_of(ProofKind kind, uint64_t registered_proof);

  static PostType of(ProofKind kind, uint64_t number);
  static PostType of_name(ProofKind kind, std::string_view name);
  std::string name() const;  // "StackedDrgWindow32GiBV1_2"

  uint64_t number() const {
    return static_cast<uint64_t>(family) * SectorSize::kCount + size.index();
  }
  CircuitId circuit() const {
    return {family == Family::winning ? ProofKind::winning : ProofKind::wpost, size};
  }

  // A WinningPoSt's one sector fills every slot.
  size_t most_sectors() const { return family == Family::winning ? 1 : Shape::of(circuit()).slots; }

  // The leaves to open in the sector that comes `position`-th in its partition.
  std::vector<uint64_t> challenges(const Fr& randomness, uint64_t sector_number, uint32_t partition,
                                   size_t position) const;
};

}  // namespace grotto::post

#include "filecoin/post/post_type.h"

#include "base/crypto.h"
#include "base/error.h"

namespace grotto::post {
namespace {

using Family = PostType::Family;

Family window_family(uint64_t registered_proof) {
  const uint64_t family = registered_proof / SectorSize::kCount;
  if (registered_proof == 0 || family == 2) return Family::window_v1_2;
  if (family == 1) return Family::window_v1_0;
  throw bad_input("registered proof {} is not a WindowPoSt type (5 to 14)", registered_proof);
}

Family winning_family(uint64_t registered_proof) {
  if (registered_proof < SectorSize::kCount) return Family::winning;
  throw bad_input("registered proof {} is not a WinningPoSt type (0 to 4)", registered_proof);
}

}  // namespace

Shape Shape::of(const CircuitId& id) {
  constexpr std::array<size_t, SectorSize::kCount> kWindowSlots{2, 2, 2, 2349, 2300};
  return window_or_winning(id.kind, Shape{kWindowSlots[id.size.index()], 10}, Shape{66, 1});
}

Family PostType::family_of(ProofKind kind, uint64_t registered_proof) {
  return window_or_winning(kind, window_family, winning_family)(registered_proof);
}

PostType PostType::of(ProofKind kind, uint64_t number) {
  const PostType type{family_of(kind, number), SectorSize::of_registered_proof(number)};
  if (type.number() != number)
    throw bad_input("registered proof 0 is not a WindowPoSt type (5 to 14)");
  return type;
}

PostType PostType::of_name(ProofKind kind, std::string_view name) {
  for (const Family family : {Family::winning, Family::window_v1_0, Family::window_v1_2}) {
    for (unsigned index = 0; index < SectorSize::kCount; ++index) {
      const PostType type{family, SectorSize::of_registered_proof(index)};
      if (type.name() == name && type.circuit().kind == kind) return type;
    }
  }
  throw bad_input("{} is not a registered {} proof", quote(name),
                  window_or_winning(kind, "WindowPoSt", "WinningPoSt"));
}

std::string PostType::name() const {
  return fmt::format("StackedDrg{}{}V1{}", family == Family::winning ? "Winning" : "Window",
                     size.long_name(), family == Family::window_v1_2 ? "_2" : "");
}

std::vector<uint64_t> PostType::challenges(const Fr& randomness, uint64_t sector_number,
                                           uint32_t partition, size_t position) const {
  const Shape shape = Shape::of(circuit());
  // Before API 1.2, WindowPoSt numbered its challenges on from one sector to the next.
  const uint64_t first =
      family == Family::window_v1_0 ? (partition * shape.slots + position) * shape.challenges : 0;
  std::vector<uint64_t> leaves(family == Family::winning ? shape.slots : shape.challenges);
  for (uint64_t i = 0; i < leaves.size(); ++i) {
    const Bytes32 digest =
        sha256({randomness.to_bytes(), little_endian(sector_number), little_endian(first + i)});
    leaves[i] = load_little_endian<uint64_t>(digest) % size.nodes();
  }
  return leaves;
}

}  // namespace grotto::post

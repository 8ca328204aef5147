#include "filecoin/snap/update.h"

#include "base/error.h"
#include "gadgets/poseidon.h"

namespace grotto::snap {

Shape Shape::of(SectorSize size) {
  if (size.bytes() == 2 * kKiB) return {size.height(), 0, 3, 10, {1, 1, 1, 1, 1, 1}, 0};
  const bool is_small = size.bytes() == 8 * kMiB;
  return {size.height(), is_small ? 2U : 4U, 7, is_small ? 10U : 86U, {7, 8, 9, 10, 11, 12}, 3};
}

void check_registered_proof(uint64_t number) {
  if (number >= SectorSize::kCount) {
    throw bad_input("registered proof {} is not a SnapDeals type (0 to 4)", number);
  }
}

std::vector<uint64_t> derive_challenges(const Shape& shape, const Fr& comm_r_new,
                                        size_t partition) {
  std::vector<uint64_t> challenges(shape.challenges, partition << shape.drawn_bits());
  Bytes32 digest{};
  for (size_t i = 0; i < challenges.size(); ++i) {
    const size_t place = i % shape.challenges_per_digest();
    if (place == 0) {
      const Fr number(partition * shape.digests() + i / shape.challenges_per_digest());
      digest = poseidon(std::array{comm_r_new, number}, PoseidonTag::randomness).to_bytes();
    }
    for (unsigned bit = 0; bit < shape.drawn_bits(); ++bit) {
      const size_t source = place * shape.drawn_bits() + bit;
      challenges[i] |= static_cast<uint64_t>(digest[source / 8] >> source % 8 & 1) << bit;
    }
  }
  return challenges;
}

}  // namespace grotto::snap

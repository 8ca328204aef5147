#include "filecoin/porep/challenges.h"

#include "base/crypto.h"

namespace grotto::porep {
namespace {

// 1 + (the little-endian integer mod (nodes - 1))
uint32_t to_node(const Bytes32& integer, uint64_t nodes) {
  uint64_t remainder = 0;
  for (size_t i = integer.size(); i-- > 0;) remainder = (remainder << 8 | integer[i]) % (nodes - 1);
  return 1 + remainder;
}

// The `index`-th run of kSize bytes in the stream for one purpose.
template <size_t kSize>
std::array<uint8_t, kSize> draw(std::string_view purpose, const Fr& replica_id,
                                const Bytes32& source, uint32_t index) {
  constexpr std::array<uint8_t, 12> kNonce{"synth-porep"};
  constexpr size_t kPerBlock = 64 / kSize;
  const std::string context = "filecoin.io|PoRep|1|Synthetic|1|" + std::string(purpose);
  const Bytes32 key = keyed_blake2b_256(as_bytes(context), {replica_id.to_bytes(), source});
  using Runs = std::array<std::array<uint8_t, kSize>, kPerBlock>;
  return std::bit_cast<Runs>(chacha20_block(key, kNonce, index / kPerBlock))[index % kPerBlock];
}

}  // namespace

uint32_t interactive_challenge(uint64_t nodes, const Fr& replica_id, const Bytes32& seed,
                               uint32_t number) {
  return to_node(sha256({replica_id.to_bytes(), seed, little_endian(number)}), nodes);
}

uint32_t synthetic_set_member(uint64_t nodes, const Fr& replica_id, const Fr& comm_r,
                              uint32_t member) {
  return to_node(draw<32>("Generation", replica_id, comm_r.to_bytes(), member), nodes);
}

uint32_t synthetic_challenge(uint64_t nodes, const Fr& replica_id, const Fr& comm_r,
                             const Bytes32& seed, uint32_t number) {
  const uint64_t set_size = std::min<uint64_t>(nodes, 1 << 18);
  const uint32_t member =
      load_little_endian<uint32_t>(draw<4>("Selection", replica_id, seed, number)) % set_size;
  return synthetic_set_member(nodes, replica_id, comm_r, member);
}

}  // namespace grotto::porep

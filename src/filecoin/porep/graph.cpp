#include "filecoin/porep/graph.h"

#include <bit>

#include "base/crypto.h"

namespace grotto::porep {
namespace {

// The ChaCha key stream with eight rounds and a zero nonce, which OpenSSL does not offer.
class ChaCha8 {
 public:
  explicit ChaCha8(const Bytes32& key) {
    std::ranges::copy(std::bit_cast<std::array<uint32_t, 8>>(key), input_.begin() + 4);
  }

  uint64_t next() {
    if (used_ == output_.size()) refill();
    return output_[used_++];
  }

 private:
  void refill() {
    std::array<uint32_t, 16> x = input_;
    for (size_t round = 0; round < 8; ++round) {
      const size_t slant = round % 2;  // Columns, then diagonals.
      for (size_t i = 0; i < 4; ++i) {
        quarter_round(x[i], x[4 + (i + slant) % 4], x[8 + (i + 2 * slant) % 4],
                      x[12 + (i + 3 * slant) % 4]);
      }
    }
    for (size_t i = 0; i < x.size(); ++i) x[i] += input_[i];
    output_ = std::bit_cast<std::array<uint64_t, 8>>(x);
    used_ = 0;
    ++input_[12];
  }

  static void quarter_round(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d) {
    for (const auto& [first, second] : {std::pair{16, 12}, std::pair{8, 7}}) {
      a += b;
      d = std::rotl(d ^ a, first);
      c += d;
      b = std::rotl(b ^ c, second);
    }
  }

  std::array<uint32_t, 16> input_{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
  std::array<uint64_t, 8> output_{};
  size_t used_ = output_.size();
};

}  // namespace

std::vector<LabelSource> label_sources(size_t layer) {
  std::vector<LabelSource> sources(layer == 0 ? kDrgParents : kParents);
  for (size_t parent = 0; parent < sources.size(); ++parent) {
    sources[parent] = {parent, parent < kDrgParents ? layer : layer - 1};
  }
  return sources;
}

Graph::Graph(const SealType& type)
    : nodes_(type.size.nodes()),
      is_v1_0_(type.family == SealType::Family::v1_0),
      drg_seed_(sha256({as_bytes("Filecoin_DRSample"), type.porep_id()})),
      feistel_keys_(sha256({as_bytes("Filecoin_Feistel"), type.porep_id()})) {}

std::array<uint32_t, kParents> Graph::parents(uint32_t node) const {
  std::array<uint32_t, kParents> parents{};
  std::ranges::copy(drg_parents(node), parents.begin());
  for (size_t i = 0; i < kExpanderParents; ++i) parents[kDrgParents + i] = expander_parent(node, i);
  return parents;
}

// Bucket sampling in a graph five times as large: pick a power of two, then a distance near it.
std::array<uint32_t, kDrgParents> Graph::drg_parents(uint32_t node) const {
  std::array<uint32_t, kDrgParents> parents{};
  if (node < 2) return parents;

  Bytes32 key = drg_seed_;
  std::ranges::copy(little_endian(node), key.end() - sizeof(node));
  ChaCha8 random(key);

  constexpr uint64_t kSampled = kDrgParents - 1;
  const uint64_t position = kSampled * node;
  parents.fill(node - 1);  // The one that is not sampled is the node's predecessor.
  for (uint32_t& parent : std::span(parents).subspan(is_v1_0_ ? 0 : 1, kSampled)) {
    const uint64_t bucket = 1 + random.next() % std::bit_width(position - 1);
    const uint64_t farthest = std::min(position, uint64_t{1} << bucket);
    const uint64_t nearest = std::max<uint64_t>(2, farthest / 2);
    const uint64_t distance = nearest + random.next() % (farthest - nearest + 1);
    parent = std::min<uint64_t>((position - distance) / kSampled, node - 1);
  }
  return parents;
}

uint32_t Graph::expander_parent(uint32_t node, size_t index) const {
  uint64_t edge = uint64_t{node} * kExpanderParents + index;
  do {
    edge = feistel(edge);
  } while (edge >= nodes_ * kExpanderParents);
  // API 1.0 drops the high bits, so in large sectors its parents all lie in the first 2^29 nodes.
  return (is_v1_0_ ? static_cast<uint32_t>(edge) : edge) / kExpanderParents;
}

// A permutation of the smallest even number of bits that covers every edge.
uint64_t Graph::feistel(uint64_t value) const {
  const unsigned half_width = (std::countr_zero(nodes_ * kExpanderParents) + 1) / 2;
  const uint64_t mask = (uint64_t{1} << half_width) - 1;
  const auto keys = std::bit_cast<std::array<uint64_t, 4>>(feistel_keys_);
  uint64_t left = value >> half_width;
  uint64_t right = value & mask;
  for (const uint64_t key : std::span(keys).first<3>()) {
    left ^= load_big_endian<uint64_t>(blake2b_512({big_endian(right), big_endian(key)})) & mask;
    std::swap(left, right);
  }
  return left << half_width | right;
}

}  // namespace grotto::porep

#include "derivation/sizes.h"

#include "base/error.h"
#include "derivation/transform.h"

namespace grotto::derivation {
namespace {

Sizes sizes_with_slab(const Circuit& circuit, const BatchDevice& device, size_t slab) {
  constexpr uint64_t kWeightedPoint = sizeof(Base) + sizeof(Fr);
  // A matrix's term, at most: its row, its variable before and after, and its place in a batch.
  constexpr uint64_t kTerm = 3 * sizeof(Base) + kWeightedPoint + 32;
  const size_t batch = std::min(slab, device.largest_capacity);
  size_t terms = batch;  // A placement is never split, however small the batch.
  for (const Block& block : circuit.blocks)
    terms = std::max(terms, block.terms.size() + block.variable_count() + block.row_count());

  // The CPU's batch is on the host too.
  const uint64_t worker =
      std::max((slab + 2 * batch) * kWeightedPoint, terms * kTerm) + batch * sizeof(Point<G1>);
  const uint64_t shared = 2 * circuit.size_in_bytes() + 3 * Witness::size_in_bytes(circuit) +
                          circuit.ports.size() * (sizeof(Base) + 2 * sizeof(uint32_t));
  return {batch, slab, shared + device.batches * worker};
}

}  // namespace

Sizes Sizes::choose(const Circuit& circuit, const BatchDevice& device, uint64_t host_bytes) {
  const size_t least = longest_column(circuit.domain());
  if (device.largest_capacity < least) {
    throw Error(Cause::unsupported,
                "too little GPU memory: a batch has room for {} points, and needs {}",
                device.largest_capacity, least);
  }
  // Several slabs to a pass, so that the workers finish together.
  size_t slab = std::clamp<size_t>(circuit.domain().size() / 8, least, 1 << 23);
  while (slab > least && sizes_with_slab(circuit, device, slab).host_bytes > host_bytes) slab /= 2;
  const Sizes sizes = sizes_with_slab(circuit, device, slab);
  if (sizes.host_bytes > host_bytes) {
    throw Error(Cause::unsupported,
                "too little host memory: deriving needs {} more than it may use",
                format_size(sizes.host_bytes - host_bytes));
  }
  return sizes;
}

}  // namespace grotto::derivation

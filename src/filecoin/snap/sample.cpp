#include "filecoin/snap/sample.h"

#include "filecoin/snap/partition_proof.h"
#include "filecoin/snap/update.h"
#include "gadgets/poseidon.h"

namespace grotto::snap {

// The challenges depend on comm_r_new, so all three trees have to be complete. rho is constant
// over each of 2^h regions, so leaves that repeat within the regions keep all three small.
Request sample(const CircuitId& id, const SampleOptions& options) {
  check_registered_proof(options.registered_proof.value_or(0));
  const Shape shape = Shape::of(id.size);
  SampleRandom random(options.seed);
  const auto random_leaf = [&](uint64_t /*index*/) { return random.element(); };

  const Fr comm_c = random.element();
  const auto old_replica = SampleTree::periodic(id.size.replica_tree(), shape.h(), random_leaf);
  const auto data = SampleTree::periodic(id.size.data_tree(), shape.h(), random_leaf);
  const Fr comm_r_old = replica_commitment(comm_c, old_replica.root());
  const Fr phi = poseidon(std::array{data.root(), comm_r_old}, PoseidonTag::randomness);
  const auto new_replica =
      SampleTree::periodic(id.size.replica_tree(), shape.h(), [&](uint64_t node) {
        const Fr region(node >> (shape.height - shape.h()));
        return old_replica.leaf(node) +
               data.leaf(node) * poseidon(std::array{phi, region}, PoseidonTag::randomness);
      });
  const Fr comm_r_new = replica_commitment(comm_c, new_replica.root());

  const auto as_string = [](const Fr& value) { return std::string(as_text(value.to_bytes())); };
  Request request{.kind = id.kind,
                  .registered_proof = id.size.index(),
                  .miner_id = kSampleMiner,
                  .sector_number = 1,
                  .comm_r_old = as_string(comm_r_old),
                  .comm_r_new = as_string(comm_r_new),
                  .comm_d_new = as_string(data.root())};
  for (size_t k = 0; k < shape.partitions(); ++k) {
    PartitionProof proof{.comm_c = comm_c};
    for (uint64_t i = 0; i < shape.apex_leaves(); ++i) {
      const unsigned row = shape.bits_below_apex();
      proof.apex_leaves.push_back(data.node(row, k << shape.drawn_bits() | i << row));
    }
    for (const uint64_t node : derive_challenges(shape, comm_r_new, k)) {
      proof.challenges.push_back({old_replica.open(node), data.open(node), new_replica.open(node)});
    }
    request.vanilla_proofs.push_back(proof.encode(id.size));
  }
  return request;
}

}  // namespace grotto::snap

#include "filecoin/snap/decode.h"

#include "base/error.h"
#include "base/parallel.h"
#include "filecoin/snap/circuit.h"

namespace grotto::snap {
namespace {

void check_challenge(const ChallengeProof& proof, const ChallengeProof& first, uint64_t node,
                     SectorSize size, const Fr& comm_d_new) {
  proof.old_replica.check_shape(size.replica_tree());
  proof.data.check_shape(size.data_tree());
  proof.new_replica.check_shape(size.replica_tree());
  for (const MerkleProof* opening : {&proof.old_replica, &proof.data, &proof.new_replica}) {
    if (opening->path.index != node) {
      throw bad_input("a Merkle path is for node {}, but comm_r_new asks for node {}",
                      opening->path.index, node);
    }
  }
  if (proof.old_replica.root != first.old_replica.root ||
      proof.new_replica.root != first.new_replica.root) {
    throw bad_input("its Merkle roots differ from those of challenge 0");
  }
  // The circuit reads this path only up to the apex, and SHA-256 is cheap outside a circuit.
  if (proof.data.root != comm_d_new || !proof.data.leads_to_root(size.data_tree())) {
    throw bad_input("the data's Merkle path does not lead to comm_d_new");
  }
}

void check_partition(const PartitionProof& proof, size_t partition, SectorSize size,
                     const Commitments& commitments) {
  const Shape shape = Shape::of(size);
  if (proof.apex_leaves.size() != shape.apex_leaves() ||
      proof.challenges.size() != shape.challenges) {
    throw bad_input("partition {} has {} apex leaves and {} challenges, not {} and {}", partition,
                    proof.apex_leaves.size(), proof.challenges.size(), shape.apex_leaves(),
                    shape.challenges);
  }
  const auto nodes = derive_challenges(shape, commitments.comm_r_new, partition);
  for (size_t i = 0; i < nodes.size(); ++i) {
    in_context(fmt::format("partition {}, challenge {}", partition, i), [&] {
      check_challenge(proof.challenges[i], proof.challenges[0], nodes[i], size,
                      commitments.comm_d_new);
    });
  }
}

PartitionProof read_partition(const Request& request, size_t partition) {
  return in_context(fmt::format("partition {}", partition),
                    [&] { return PartitionProof::decode(request.vanilla_proofs[partition]); });
}

}  // namespace

Statement decode(const Request& request) {
  check_registered_proof(request.registered_proof);
  const Commitments commitments{decode_element(as_bytes(request.comm_r_old), "comm_r_old"),
                                decode_element(as_bytes(request.comm_d_new), "comm_d_new"),
                                decode_element(as_bytes(request.comm_r_new), "comm_r_new")};
  if (request.vanilla_proofs.empty())
    throw bad_input("vanilla_proofs is empty: there is no partition to prove");

  const unsigned height = read_partition(request, 0).challenges[0].data.height;
  const SectorSize size = sector_size_of(request.registered_proof, height);
  const Shape shape = Shape::of(size);
  Statement statement{.circuit = {ProofKind::snap, size}, .size_in_bytes = request.payload_size()};
  if (request.vanilla_proofs.size() != shape.partitions()) {
    throw bad_input("{} takes {} partitions, not {}", statement.circuit.name(), shape.partitions(),
                    request.vanilla_proofs.size());
  }

  statement.partitions = parallel_map(shape.partitions(), [&](size_t k) {
    const auto proof = std::make_shared<const PartitionProof>(read_partition(request, k));
    check_partition(*proof, k, size, commitments);
    return Partition{
        {shape.selector(k), commitments.comm_r_old, commitments.comm_d_new, commitments.comm_r_new},
        [=](Synthesizer& cs) { synthesize(cs, size, commitments, k, *proof); }};
  });
  return statement;
}

}  // namespace grotto::snap

#include "filecoin/snap/circuit.h"

#include <fmt/core.h>

#include "gadgets/packing.h"
#include "gadgets/poseidon.h"

namespace grotto::snap {
namespace {

// The variables that all the challenges share.
struct Update {
  SectorSize size;
  Shape shape;
  Bits partition_bits;
  Bits h_bits;
  Num phi;
  Num old_root;
  Num new_root;
  Nums apex_leaves;
};

Num draw(Synthesizer& cs, const Num& source, const Num& index) {
  return poseidon(cs, std::array{source, index}, PoseidonTag::randomness);
}

Num apex_root(Synthesizer& cs, Nums row) {
  while (row.size() > 1) {
    Nums parents;
    for (size_t i = 0; i < row.size(); i += 2) {
      parents.push_back(hash_children(cs, Tree::Hash::sha256, std::span(row).subspan(i, 2)));
    }
    row = std::move(parents);
  }
  return row[0];
}

// The bits of each challenged node's index.
std::vector<Bits> draw_challenges(Synthesizer& cs, const Update& update, const Num& comm_r_new,
                                  const Num& partition) {
  const Shape& shape = update.shape;
  std::vector<Bits> challenges;
  for (size_t j = 0; j < shape.digests(); ++j) {
    const Fr stride(shape.digests());
    const Num number = new_sum(cs, stride * partition.value + Fr(j),
                               [&] { return stride * LinearCombination(partition) + Fr(j); });
    const Bits digest = unpack_low(cs, draw(cs, comm_r_new, number), Fr::kBits);
    for (size_t i = 0; i < shape.challenges_per_digest(); ++i) {
      const auto drawn = std::span(digest).subspan(i * shape.drawn_bits(), shape.drawn_bits());
      Bits& node = challenges.emplace_back(drawn.begin(), drawn.end());
      std::ranges::copy(update.partition_bits, std::back_inserter(node));
    }
  }
  challenges.resize(shape.challenges);
  return challenges;
}

// The node's top h bits, for whichever h the selector picks.
Num region_of(Synthesizer& cs, const Update& update, std::span<const Bit> node) {
  Nums candidates;
  Fr region;
  for (size_t i = 0; i < update.h_bits.size(); ++i) {
    const Bit& is_chosen = update.h_bits[i];
    const Num top = pack(cs, node.last(update.shape.h_choices[i]));
    candidates.push_back(
        multiply(cs, top, {is_chosen.variable, is_chosen.value ? Fr::one() : Fr()}));
    region += candidates.back().value;
  }
  return new_sum(cs, region, [&] {
    LinearCombination sum;
    for (const Num& candidate : candidates) sum.add(Fr::one(), candidate);
    return sum;
  });
}

// Whether `leaf` is under `root` by the lowest levels of `path`, as many as `tree` has.
bool is_under(Synthesizer& cs, const Tree& tree, const Num& leaf, std::span<const Bit> node,
              const MerklePath& path, const Num& root) {
  const Nums siblings = new_nums(cs, std::span(path.siblings).first(tree.sibling_count()));
  return enforce_equal(cs, climb(cs, tree, leaf, node, siblings), root);
}

// Returns what is wrong with the proof, or nothing.
std::string_view synthesize_challenge(Synthesizer& cs, const Update& update,
                                      std::span<const Bit> node, const ChallengeProof& proof) {
  const Num rho = draw(cs, update.phi, region_of(cs, update, node));
  const Num old_leaf = new_num(cs, proof.old_replica.leaf);
  const Num data = new_num(cs, proof.data.leaf);
  const Num new_leaf = add(cs, old_leaf, multiply(cs, data, rho));

  const Tree tree = update.size.replica_tree();
  const bool has_old = is_under(cs, tree, old_leaf, node, proof.old_replica.path, update.old_root);
  const bool has_new = is_under(cs, tree, new_leaf, node, proof.new_replica.path, update.new_root);

  const Tree below_apex{Tree::Hash::sha256, update.shape.bits_below_apex()};
  const Num apex_leaf =
      select(cs, update.apex_leaves, node.subspan(below_apex.height, update.shape.apex_bits));
  const bool has_data = is_under(cs, below_apex, data, node, proof.data.path, apex_leaf);

  if (!has_old) return "the old replica's Merkle path does not lead to its root";
  if (!has_data) return "the data's Merkle path does not lead to its apex leaf";
  if (new_leaf.value != proof.new_replica.leaf) return "the new leaf does not encode the data";
  if (!has_new) return "the new replica's Merkle path does not lead to its root";
  return {};
}

}  // namespace

void synthesize(Synthesizer& cs, SectorSize size, const Commitments& commitments, size_t partition,
                const PartitionProof& proof) {
  const Shape shape = Shape::of(size);
  const auto check = [&](bool holds, std::string_view otherwise) {
    cs.require(holds, [&] { return fmt::format("partition {}: {}", partition, otherwise); });
  };

  Update update{.size = size, .shape = shape};
  const Bits selector = unpack_low(cs, new_public_num(cs, shape.selector(partition)),
                                   shape.partition_bits + shape.h_choices.size());
  update.partition_bits.assign(selector.begin(), selector.begin() + shape.partition_bits);
  update.h_bits.assign(selector.begin() + shape.partition_bits, selector.end());
  const Num k = pack(cs, update.partition_bits);

  const Num comm_r_old = new_public_num(cs, commitments.comm_r_old);
  const Num comm_d_new = new_public_num(cs, commitments.comm_d_new);
  const Num comm_r_new = new_public_num(cs, commitments.comm_r_new);
  update.phi = draw(cs, comm_d_new, comm_r_old);

  const ChallengeProof& first = proof.challenges[0];
  const Num comm_c = new_num(cs, proof.comm_c);
  update.old_root = new_num(cs, first.old_replica.root);
  update.new_root = new_num(cs, first.new_replica.root);
  update.apex_leaves = new_nums(cs, proof.apex_leaves);
  const Nums above_apex =
      new_nums(cs, std::span(first.data.path.siblings).last(shape.partition_bits));

  check(enforce_equal(cs, poseidon(cs, std::array{comm_c, update.old_root}), comm_r_old),
        "comm_r_old is not the hash of comm_c and the old root");
  check(enforce_equal(cs, poseidon(cs, std::array{comm_c, update.new_root}), comm_r_new),
        "comm_r_new is not the hash of comm_c and the new root");
  const Num data_root = climb(cs, {Tree::Hash::sha256, shape.partition_bits},
                              apex_root(cs, update.apex_leaves), update.partition_bits, above_apex);
  check(enforce_equal(cs, data_root, comm_d_new), "the apex leaves do not lead to comm_d_new");

  const std::vector<Bits> nodes = draw_challenges(cs, update, comm_r_new, k);
  cs.repeat(nodes.size(), [&](Synthesizer& run, size_t i) {
    const std::string_view fault = synthesize_challenge(run, update, nodes[i], proof.challenges[i]);
    run.require(fault.empty(),
                [&] { return fmt::format("partition {}, challenge {}: {}", partition, i, fault); });
  });
}

Synthesis blank_synthesis(const CircuitId& id) {
  const Shape shape = Shape::of(id.size);
  const MerkleProof replica = MerkleProof::blank(id.size.replica_tree());
  const ChallengeProof challenge{replica, MerkleProof::blank(id.size.data_tree()), replica};
  PartitionProof proof{
      {}, std::vector<Fr>(shape.apex_leaves()), std::vector(shape.challenges, challenge)};
  return [id, proof = std::move(proof)](Synthesizer& cs) { synthesize(cs, id.size, {}, 0, proof); };
}

}  // namespace grotto::snap

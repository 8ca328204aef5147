#include "filecoin/porep/circuit.h"

#include <fmt/core.h>

#include "gadgets/packing.h"
#include "gadgets/poseidon.h"
#include "gadgets/sha256.h"

namespace grotto::porep {
namespace {

// The variables that all the challenges share.
struct Sector {
  SectorSize size;
  Words replica_id;
  Num comm_d;
  Num comm_r_last;
  Num comm_c;
};

// SHA-256 of the replica id, layer, node, padding and parents.
Num label(Synthesizer& cs, const Sector& sector, size_t layer, std::span<const Bit, 64> node,
          const std::array<Nums, kParents>& parents) {
  std::vector<Words> inputs;
  for (const LabelSource& source : label_sources(layer)) {
    inputs.push_back(unpack_to_words(cs, parents[source.parent][source.layer]));
  }

  Words message = sector.replica_id;
  message.push_back(Word::constant(layer + 1));
  message.push_back(Word::from_bits(cs, node.last<32>()));
  message.push_back(Word::from_bits(cs, node.first<32>()));
  message.resize(16, Word::constant(0));
  for (size_t i = 0; i < kLabelInputs; ++i) {
    std::ranges::copy(inputs[i % inputs.size()], std::back_inserter(message));
  }
  return sha256_to_num(cs, std::move(message));
}

// Returns what is wrong with the proof, or nothing.
std::string synthesize_challenge(Synthesizer& cs, const Sector& sector,
                                 const ChallengeProof& proof) {
  const Tree tree = sector.size.replica_tree();
  std::string fault;
  const auto check = [&](bool holds, std::string_view otherwise) {
    if (!holds && fault.empty()) fault = otherwise;
  };

  const Num data = new_num(cs, proof.data.leaf);
  check(enforce_inclusion(cs, sector.size.data_tree(), data, proof.data.path, sector.comm_d),
        "the data's Merkle path does not lead to comm_d");

  std::array<Nums, kParents> parents;
  for (size_t i = 0; i < kParents; ++i) {
    const Column& column = proof.parents[i];
    parents[i] = new_nums(cs, column.labels);
    check(enforce_inclusion(cs, tree, poseidon(cs, parents[i]), column.opening.path, sector.comm_c),
          fmt::format("the column and Merkle path of parent {} do not lead to comm_c", i));
  }

  const Bits node = new_bits(cs, proof.node, 64);
  pack_into_input(cs, node);

  Nums labels;
  for (size_t layer = 0; layer < Shape::of(sector.size).layers; ++layer) {
    labels.push_back(label(cs, sector, layer, std::span(node).first<64>(), parents));
  }

  const Num replica = add(cs, labels.back(), data);
  check(enforce_inclusion(cs, tree, replica, proof.replica.path, sector.comm_r_last),
        "the encoded node and its Merkle path do not lead to comm_r_last");
  check(enforce_inclusion(cs, tree, poseidon(cs, labels), proof.column.opening.path, sector.comm_c),
        "the node's labels and their Merkle path do not lead to comm_c");
  return fault;
}

}  // namespace

void synthesize(Synthesizer& cs, const C1& c1, size_t partition) {
  const std::vector<ChallengeProof>& proofs = c1.partitions[partition];

  Sector sector{.size = c1.type.size};
  sector.replica_id = unpack_to_words(cs, new_public_num(cs, c1.replica_id));
  sector.comm_d = new_public_num(cs, c1.comm_d);
  const Num comm_r = new_public_num(cs, c1.comm_r);
  sector.comm_r_last = new_num(cs, proofs[0].replica.root);
  sector.comm_c = new_num(cs, proofs[0].column.opening.root);

  const Num commitment = poseidon(cs, std::array{sector.comm_c, sector.comm_r_last});
  cs.require(enforce_equal(cs, comm_r, commitment), [&] {
    return fmt::format("partition {}: comm_r is not the hash of comm_c and comm_r_last", partition);
  });

  cs.repeat(proofs.size(), [&](Synthesizer& run, size_t i) {
    const std::string fault = synthesize_challenge(run, sector, proofs[i]);
    run.require(fault.empty(),
                [&] { return fmt::format("partition {}, challenge {}: {}", partition, i, fault); });
  });
}

Synthesis blank_synthesis(const CircuitId& id) {
  const Shape shape = Shape::of(id.size);
  const MerkleProof opening = MerkleProof::blank(id.size.replica_tree());
  ChallengeProof proof{.data = MerkleProof::blank(id.size.data_tree()),
                       .replica = opening,
                       .column = {std::vector<Fr>(shape.layers), opening}};
  proof.parents.fill(proof.column);
  C1 c1{.type = {SealType::Family::v1_1, id.size},
        .partitions = {std::vector(shape.challenges, proof)}};
  return [c1 = std::move(c1)](Synthesizer& cs) { synthesize(cs, c1, 0); };
}

}  // namespace grotto::porep

#include "filecoin/porep/sample.h"

#include <set>

#include "base/crypto.h"
#include "base/error.h"
#include "filecoin/porep/c1.h"
#include "filecoin/porep/challenges.h"
#include "gadgets/poseidon.h"

namespace grotto::porep {
namespace {

using Columns = std::map<uint32_t, std::vector<Fr>>;

Fr label(const Fr& replica_id, size_t layer, uint32_t node, const Graph& graph,
         const Columns& columns) {
  Bytes message;
  append(message, replica_id.to_bytes());
  append(message, big_endian(static_cast<uint32_t>(layer + 1)));
  append(message, big_endian(uint64_t{node}));
  message.resize(64);

  const auto parents = graph.parents(node);
  const auto sources = label_sources(layer);
  for (size_t i = 0; i < kLabelInputs; ++i) {
    const LabelSource& source = sources[i % sources.size()];
    append(message, columns.at(parents[source.parent])[source.layer].to_bytes());
  }
  return Fr::from_digest(sha256({message}));
}

// True labels for the challenged nodes, and random ones for their parents, which nothing checks.
Columns make_columns(const C1& c1, const std::set<uint32_t>& challenged, const Graph& graph,
                     SampleRandom& random) {
  const size_t layers = Shape::of(c1.type.size).layers;
  Columns columns;
  for (const uint32_t node : challenged) {
    columns[node].resize(layers);
    for (const uint32_t parent : graph.parents(node)) columns[parent].resize(layers);
  }
  // In sealing order, since one challenged node may be another's parent.
  for (size_t layer = 0; layer < layers; ++layer) {
    for (auto& [node, labels] : columns) {
      labels[layer] = challenged.contains(node) ? label(c1.replica_id, layer, node, graph, columns)
                                                : random.element();
    }
  }
  return columns;
}

// Fills in comm_r and the partitions.
void add_proofs(C1& c1, const SampleTree& tree_d, SampleRandom& random) {
  const SectorSize size = c1.type.size;
  const Shape shape = Shape::of(size);
  const Graph graph(c1.type);
  std::vector<uint32_t> challenges(shape.partitions * shape.challenges);
  for (uint32_t i = 0; i < challenges.size(); ++i) {
    challenges[i] = interactive_challenge(size.nodes(), c1.replica_id, c1.seed, i);
  }

  const Columns columns = make_columns(c1, {challenges.begin(), challenges.end()}, graph, random);
  SampleTree::Nodes column_hashes;
  SampleTree::Nodes replica;
  for (const auto& [node, labels] : columns) column_hashes[node] = poseidon(labels);
  for (const uint32_t node : challenges)
    replica[node] = columns.at(node).back() + tree_d.leaf(node);
  const auto tree_c = SampleTree::sparse(size.replica_tree(), std::move(column_hashes), random);
  const auto tree_r = SampleTree::sparse(size.replica_tree(), std::move(replica), random);
  c1.comm_r = replica_commitment(tree_c.root(), tree_r.root());

  const auto open_column = [&](uint32_t node) {
    return Column{columns.at(node), tree_c.open(node)};
  };
  c1.partitions.resize(shape.partitions);
  for (size_t i = 0; i < challenges.size(); ++i) {
    const uint32_t node = challenges[i];
    ChallengeProof proof{node, tree_d.open(node), tree_r.open(node), open_column(node), {}};
    std::ranges::transform(graph.parents(node), proof.parents.begin(), open_column);
    c1.partitions[i / shape.challenges].push_back(std::move(proof));
  }
}

}  // namespace

Request sample(const CircuitId& id, const SampleOptions& options) {
  const SealType type = options.registered_proof ? SealType::of_number(*options.registered_proof)
                                                 : SealType{SealType::Family::v1_1, id.size};
  if (type.family > SealType::Family::v1_1) {
    throw Error(Cause::unsupported,
                "a sample of {} takes real sealing: its challenges depend on comm_r", type.name());
  }

  // The challenges depend on comm_d, so tree D has to be complete.
  SampleRandom random(options.seed);
  const auto tree_d = SampleTree::periodic(
      id.size.data_tree(), std::min(id.size.height() - 3, 8U),
      [&](uint64_t /*index*/) { return options.is_cc ? Fr() : random.element(); });
  constexpr uint64_t kSector = 1;
  C1 c1{.type = type,
        .comm_d = tree_d.root(),
        .seed = random.bytes(),
        .ticket = random.bytes(),
        .sector_number = kSector};
  c1.replica_id =
      derive_replica_id(type, prover_id_of(kSampleMiner), kSector, c1.ticket, c1.comm_d);
  add_proofs(c1, tree_d, random);

  return {.kind = id.kind,
          .registered_proof = type.number(),
          .vanilla_proof = write_c1(c1),
          .miner_id = kSampleMiner,
          .sector_number = kSector};
}

}  // namespace grotto::porep

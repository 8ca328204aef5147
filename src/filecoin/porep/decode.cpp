#include "filecoin/porep/decode.h"

#include "base/error.h"
#include "base/parallel.h"
#include "filecoin/porep/challenges.h"
#include "filecoin/porep/circuit.h"

namespace grotto::porep {
namespace {

void check_public_values(const C1& c1) {
  if (c1.comm_d.is_zero()) throw bad_input("comm_d is zero");
  if (c1.comm_r.is_zero()) throw bad_input("comm_r is zero");
  if (c1.seed == Bytes32{}) throw bad_input("the seed is zero");
}

// The chain derives the replica id for itself, and would reject a proof made for another.
void check_replica_id(const C1& c1, const Request& request, std::vector<std::string>& warnings) {
  const auto prover_id = request.miner_id ? prover_id_of(*request.miner_id) : c1.prover_id;
  const auto sector = request.sector_number ? request.sector_number : c1.sector_number;
  if (!prover_id || !sector) {
    warnings.push_back(fmt::format("the replica id is not checked, because the {} is not known",
                                   prover_id ? "sector number" : "miner id"));
  } else if (derive_replica_id(c1.type, *prover_id, *sector, c1.ticket, c1.comm_d) !=
             c1.replica_id) {
    throw bad_input(
        "the replica id does not belong to {} and sector {} with this ticket and comm_d",
        request.miner_id ? fmt::format("miner {}", *request.miner_id) : "the file's miner",
        *sector);
  }
}

uint32_t challenge(const C1& c1, uint32_t number) {
  const uint64_t nodes = c1.type.size.nodes();
  return c1.type.family == SealType::Family::synthetic
             ? synthetic_challenge(nodes, c1.replica_id, c1.comm_r, c1.seed, number)
             : interactive_challenge(nodes, c1.replica_id, c1.seed, number);
}

// Appends the nodes that a challenge must open, checking that its proof opens them.
void append_inputs(std::vector<Fr>& inputs, const ChallengeProof& proof, uint32_t node,
                   const Graph& graph) {
  const auto expect = [&](uint64_t found, uint32_t wanted, std::string_view what) {
    if (found != wanted) throw bad_input("{} is for node {}, not {}", what, found, wanted);
    inputs.emplace_back(wanted);
  };
  expect(proof.data.path.index, node, "the data's Merkle path");
  const auto parents = graph.parents(node);
  for (size_t i = 0; i < kParents; ++i) {
    expect(proof.parents[i].opening.path.index, parents[i], "a parent's Merkle path");
  }
  expect(proof.node, node, "the labelling proof");
  expect(proof.replica.path.index, node, "the replica's Merkle path");
  expect(proof.column.opening.path.index, node, "the column's Merkle path");
}

std::vector<Fr> public_inputs(const C1& c1, size_t partition) {
  const Graph graph(c1.type);
  const std::vector<ChallengeProof>& proofs = c1.partitions[partition];
  std::vector<Fr> inputs{c1.replica_id, c1.comm_d, c1.comm_r};
  for (size_t i = 0; i < proofs.size(); ++i) {
    in_context(fmt::format("partition {}, challenge {}", partition, i), [&] {
      append_inputs(inputs, proofs[i], challenge(c1, partition * proofs.size() + i), graph);
      if (proofs[i].replica.root != proofs[0].replica.root ||
          proofs[i].column.opening.root != proofs[0].column.opening.root) {
        throw bad_input("its Merkle roots differ from those of challenge 0");
      }
    });
  }
  return inputs;
}

// Counted from the decoded values, since a value's text can be much shorter or longer than it is.
uint64_t memory_held_by(const C1& c1) {
  constexpr uint64_t kAllocationOverhead = 16;
  uint64_t bytes = sizeof(C1);
  const auto add = [&](const std::vector<Fr>& values) {
    bytes += values.capacity() * sizeof(Fr) + kAllocationOverhead;
  };
  const auto add_column = [&](const Column& column) {
    add(column.labels);
    add(column.opening.path.siblings);
  };
  for (const std::vector<ChallengeProof>& partition : c1.partitions) {
    for (const ChallengeProof& proof : partition) {
      bytes += sizeof(ChallengeProof);
      add(proof.data.path.siblings);
      add(proof.replica.path.siblings);
      add_column(proof.column);
      std::ranges::for_each(proof.parents, add_column);
    }
  }
  return bytes;
}

}  // namespace

Statement decode(const Request& request) {
  if (request.vanilla_proof.empty()) throw bad_input("vanilla_proof is empty");
  const auto c1 = std::make_shared<const C1>(read_c1(request.vanilla_proof));
  Statement statement{.circuit = {ProofKind::porep, c1->type.size},
                      .size_in_bytes = memory_held_by(*c1),
                      .miner = c1->prover_id ? miner_of_prover_id(*c1->prover_id) : std::nullopt,
                      .sector = c1->sector_number};
  check_public_values(*c1);
  check_replica_id(*c1, request, statement.warnings);
  statement.partitions = parallel_map(c1->partitions.size(), [&](size_t k) {
    return Partition{public_inputs(*c1, k), [c1, k](Synthesizer& cs) { synthesize(cs, *c1, k); }};
  });
  return statement;
}

}  // namespace grotto::porep

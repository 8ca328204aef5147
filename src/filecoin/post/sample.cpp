#include "filecoin/post/sample.h"

#include "base/error.h"
#include "base/parallel.h"
#include "filecoin/post/post_type.h"
#include "filecoin/post/sector_proof.h"

namespace grotto::post {
namespace {

SectorProof make_sector(uint64_t number, const Tree& shape, std::span<const uint64_t> challenges,
                        SampleRandom random) {
  SampleTree::Nodes leaves;
  for (const uint64_t leaf : challenges) leaves[leaf] = random.element();
  const auto tree = SampleTree::sparse(shape, std::move(leaves), random);

  SectorProof proof{.number = number, .comm_c = random.element(), .comm_r_last = tree.root()};
  proof.comm_r = replica_commitment(proof.comm_c, proof.comm_r_last);
  for (const uint64_t leaf : challenges) proof.openings.push_back(tree.open(leaf));
  return proof;
}

}  // namespace

Request sample(const CircuitId& id, const SampleOptions& options) {
  const PostType type{PostType::family_of(id.kind, options.registered_proof.value_or(0)), id.size};
  const size_t count = options.sectors.value_or(type.most_sectors());
  if (count == 0 || count > type.most_sectors()) {
    throw bad_input("a {} partition holds 1 to {} sectors, not {}", id.name(), type.most_sectors(),
                    count);
  }

  // Samples with one seed and consecutive partition indices make up one WindowPoSt.
  SampleRandom random(options.seed);
  const Fr randomness = random.element();
  const uint64_t sector_seed = random.integer();
  Request request{.kind = id.kind,
                  .registered_proof = type.number(),
                  .vanilla_proofs = std::vector<std::string>(count),
                  .miner_id = kSampleMiner,
                  .randomness = std::string(as_text(randomness.to_bytes())),
                  .partition_index = options.partition_index};
  parallel_for(count, [&](size_t i) {
    const uint64_t number = 1 + options.partition_index * type.most_sectors() + i;
    const auto challenges = type.challenges(randomness, number, options.partition_index, i);
    request.vanilla_proofs[i] =
        make_sector(number, id.size.replica_tree(), challenges, SampleRandom(sector_seed + number))
            .encode(id.size);
  });
  return request;
}

}  // namespace grotto::post

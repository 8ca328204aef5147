#include "filecoin/snap/partition_proof.h"

#include "base/error.h"
#include "filecoin/bincode.h"

namespace grotto::snap {

PartitionProof PartitionProof::decode(std::string_view bincode) {
  BincodeReader reader(bincode);
  PartitionProof proof{.comm_c = reader.element("comm_c")};
  proof.apex_leaves =
      reader.list("apex leaves", 128, [&] { return reader.element("an apex leaf"); });
  size_t index = 0;
  proof.challenges = reader.list("challenges", 86, [&] {
    return in_context(fmt::format("challenge {}", index++), [&] {
      return ChallengeProof{reader.merkle_proof(), reader.merkle_proof(), reader.merkle_proof()};
    });
  });
  if (proof.challenges.empty()) throw bad_input("it holds no challenges");
  return proof;
}

std::string PartitionProof::encode(SectorSize size) const {
  BincodeWriter writer;
  writer.element(comm_c);
  writer.integer(apex_leaves.size());
  for (const Fr& leaf : apex_leaves) writer.element(leaf);
  writer.integer(challenges.size());
  for (const ChallengeProof& challenge : challenges) {
    writer.merkle_proof(challenge.old_replica, size.replica_tree(), size.tiers());
    writer.merkle_proof(challenge.data, size.data_tree(), 1);
    writer.merkle_proof(challenge.new_replica, size.replica_tree(), size.tiers());
  }
  return std::move(writer).finish();
}

}  // namespace grotto::snap

#include "sectors/post_vanilla.h"

#include "filecoin/post/sector_proof.h"
#include "sectors/sector_file.h"

namespace grotto::sectors {

std::string ChallengedSector::prove(const ReplicaFiles& files, SectorSize size,
                                    ReadWatch& watch) const {
  OpenedReplica opened = open_replica(files, size, leaves, watch);
  opened.require_comm_r(comm_r, files);
  return post::SectorProof{number, comm_r, opened.comm_c, opened.comm_r_last,
                           std::move(opened.openings)}
      .encode(size);
}

void ChallengedSector::check(std::string_view vanilla_proof, SectorSize size) const {
  post::SectorProof proof;
  try {
    proof = post::SectorProof::decode(vanilla_proof);
  } catch (const Error& error) {
    // A proof starts with its sector's number. Anything else, such as a proxy's error page, says
    // nothing about the sector.
    if (vanilla_proof.starts_with(as_text(little_endian(number)))) throw;
    throw Error(Cause::host, "its answer is not a vanilla proof: {}", error.what());
  }
  if (proof.number != number || proof.comm_r != comm_r)
    throw bad_input("the proof is of another sector");
  if (replica_commitment(proof.comm_c, proof.comm_r_last) != comm_r)
    throw bad_input("its p_aux does not hash to comm_r");
  proof.check_openings(size.replica_tree(), leaves);
  if (!proof.paths_lead_to_root(size.replica_tree()))
    throw bad_input("a Merkle path does not lead to comm_r_last");
}

void PostRequests::throw_any_fault() const {
  if (!faults.empty())
    throw bad_input("sector {}: {}", faults.begin()->first, faults.begin()->second);
}

Patience patience_for(ProofKind kind, Clock::duration limit) {
  return post::window_or_winning(kind, Patience::of_window_post(limit),
                                 Patience::of_winning_post(limit));
}

PostRequests read_post(const PostOrder& order, Readers& readers, const Patience& patience) {
  const size_t per_partition = order.type.most_sectors();
  std::vector<Alternatives> reads;
  for (const auto& [number, sector] : order.sectors) {
    const size_t place = reads.size();
    ChallengedSector challenged{
        number, sector.comm_r,
        order.type.challenges(order.randomness, number, place / per_partition,
                              place % per_partition)};
    const auto prove = [challenged = std::move(challenged), files = sector.files,
                        size = order.type.size](ReadWatch& watch) {
      require_mounted(files.replica.parent_path(), watch);
      require_mounted(files.cache.parent_path(), watch);
      return challenged.prove(files, size, watch);
    };
    reads.push_back({{quote_whole(sector.files.replica.parent_path().native()),
                      sector.files.replica.filename(), prove}});
  }
  std::vector<ReadResult> results = readers.run(std::move(reads), patience);

  PostRequests requests;
  auto result = results.begin();
  for (const auto& [number, sector] : order.sectors) {
    if (result->is_our_trouble) throw Error(Cause::host, "sector {}: {}", number, *result->fault);
    if (result->fault) requests.faults[number] = *result->fault;
    ++result;
  }
  if (!requests.faults.empty()) return requests;
  for (size_t place = 0; place < results.size(); ++place) {
    if (place % per_partition == 0) {
      requests.partitions.push_back(
          post_request(order.type, order.randomness, place / per_partition));
      requests.partitions.back().miner_id = order.miner;
    }
    requests.partitions.back().vanilla_proofs.push_back(std::move(results[place].value));
  }
  return requests;
}

Request post_request(const post::PostType& type, const Fr& randomness, uint32_t partition) {
  return {.kind = type.circuit().kind,
          .registered_proof = type.number(),
          .randomness = std::string(as_text(randomness.to_bytes())),
          .partition_index = partition};
}

}  // namespace grotto::sectors

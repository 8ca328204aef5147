#pragma once

#include "frontends/lotus/messages.h"
#include "frontends/lotus/miner.h"
#include "service/config.h"

namespace grotto::lotus {

// The id in a store's sectorstore.json, by which the miner knows it.
sectors::Read store_id_of(const std::filesystem::path& store);

// Gets a PoSt's vanilla proofs: from our own stores where they have a sector, and otherwise from
// the machines that the miner names. Any thread may use it.
class SectorSources {
 public:
  SectorSources(const LotusConfig& config, const Miner& miner)
      : miner_(miner), stores_(config.stores), readers_(config.read_timeout) {}

  // Identifies the stores that are not yet known, so that one which is mounted late is still used.
  // Returns the faults of those that remain unknown.
  std::vector<std::string> identify_stores(const Progress& progress);

  // A sector has a fault only if every source of it has failed. If the miner cannot be asked, or
  // refuses our token, that is no sector's fault, and this throws.
  std::vector<sectors::ReadResult> vanilla_proofs(const PostCall& call, const Progress& progress);

  bool is_idle() const { return readers_.is_idle(); }

 private:
  std::vector<std::vector<StoreOfSector>> locate(const PostCall& call, const Progress& progress);
  std::vector<sectors::Read> ways_to_read(const PostCall& call, const PostCall::Sector& sector,
                                          const std::vector<StoreOfSector>& stores) const;

  const Miner& miner_;
  std::vector<std::filesystem::path> stores_;
  mutable std::mutex mutex_;
  std::map<std::filesystem::path, std::string> store_ids_;
  sectors::Readers readers_;
};

}  // namespace grotto::lotus

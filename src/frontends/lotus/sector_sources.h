#pragma once

#include "frontends/lotus/local_stores.h"
#include "frontends/lotus/messages.h"
#include "frontends/lotus/miner.h"
#include "service/config/config.h"

namespace grotto::lotus {

// Gets a PoSt's vanilla proofs: from our own stores where they have a sector, and otherwise from
// the machines that the miner names. Any thread may use it.
class SectorSources {
 public:
  SectorSources(const LotusConfig& config, const Miner& miner, LocalStores::OnChange on_change)
      : miner_(miner),
        readers_(config.read_timeout),
        local_stores_(config.stores, readers_, std::move(on_change)) {}

  // A sector has a fault only if every source of it has failed. Trouble that is ours or the miner's
  // is no sector's fault, and is thrown.
  std::vector<sectors::ReadResult> vanilla_proofs(const PostCall& call, const Progress& progress);

  // Stops watching the stores, and returns whether all reads have ended.
  bool close();

 private:
  class Search;

  const Miner& miner_;
  sectors::Readers readers_;
  LocalStores local_stores_;
};

}  // namespace grotto::lotus

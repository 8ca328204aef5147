// The folders in which Lotus, Curio and damocles keep sectors.
#pragma once

#include <set>

#include "sectors/replica.h"

namespace grotto::sectors {

struct StoredSector {
  uint64_t miner = 0;
  uint64_t number = 0;
  bool is_updated = false;  // By SnapDeals, after which a PoSt reads other files.

  std::string name() const { return fmt::format("s-t0{}-{}", miner, number); }
  ReplicaFiles files_in(const std::filesystem::path& store) const;

  auto operator<=>(const StoredSector&) const = default;
};

// What one store holds.
struct StoreListing {
  std::filesystem::path path;
  std::set<StoredSector> replicas;
  std::set<StoredSector> caches;
  std::set<StoredSector> finished_updates;  // Their caches have a p_aux, which is written last.
  std::optional<std::string> fault;         // It cannot be listed, or has no sector.
};

std::vector<StoreListing> list_stores(const std::vector<std::filesystem::path>& stores,
                                      Readers& readers);

}  // namespace grotto::sectors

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

// Every sector that has a replica or a cache there, as a PoSt would read it.
std::set<StoredSector> list_store(const std::filesystem::path& store, Readers& readers);

// Opens random leaves of a sector, whose size is taken from its replica.
Read random_challenge(const std::filesystem::path& store, const StoredSector& sector,
                      size_t leaf_count);

}  // namespace grotto::sectors

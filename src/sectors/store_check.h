// Challenging the sectors of some stores, as a WindowPoSt would.
#pragma once

#include "sectors/expected_sectors.h"
#include "sectors/store.h"

namespace grotto::sectors {

struct StoreCheck {
  std::vector<std::filesystem::path> stores;
  std::optional<std::vector<ExpectedSector>> expected;  // If not given, all that the stores hold.
  std::optional<uint64_t> miner;                        // The only one whose sectors count.
  size_t leaf_count = 0;
};

struct CheckReport {
  struct Fault {
    StoredSector sector;
    std::string cause;
  };

  size_t sector_count = 0;
  std::vector<Fault> bad;
  std::vector<Fault> unread;  // Through trouble of our own, so they may be sound.
  std::vector<std::string> store_faults;
  std::vector<std::string> not_checked;  // What even a report with no fault leaves open.
};

CheckReport check_stores(const StoreCheck& check, Readers& readers, const Progress& progress);

}  // namespace grotto::sectors

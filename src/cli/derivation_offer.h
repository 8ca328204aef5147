#pragma once

#include "cli/savings.h"

namespace grotto::cli {

// What deriving a PoRep or SnapDeals key would gain and cost.
struct DerivationOffer {
  unsigned percent_saved;  // Of a proof's time, roughly.
  uint64_t file_bytes;
  uint64_t peak_disk_bytes;

  static DerivationOffer of(const Circuit& circuit, const Savings& savings);

  std::string describe() const;
};

}  // namespace grotto::cli

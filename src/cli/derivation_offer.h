#pragma once

#include "filecoin/circuit_id.h"
#include "r1cs/circuit.h"

namespace grotto::cli {

// What deriving a PoRep or SnapDeals key would gain and cost.
struct DerivationOffer {
  unsigned percent_saved;  // Of a proof's time on a GPU, roughly.
  uint64_t file_bytes;
  uint64_t peak_disk_bytes;

  static DerivationOffer of(const CircuitId& id, const Circuit& circuit);

  std::string describe() const;
};

}  // namespace grotto::cli

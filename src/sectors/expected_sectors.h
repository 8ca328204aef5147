// The sectors that the chain expects, from a list that another program has printed.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "algebra/fr.h"

namespace grotto::sectors {

struct ExpectedSector {
  std::optional<uint64_t> miner;
  uint64_t number = 0;
  std::optional<Fr> comm_r;
};

// docs/sectors.md lists the forms. Throws bad_input, naming the line, for one that is not clear.
std::vector<ExpectedSector> read_expected_sectors(std::string_view text);

// From an address such as "f01000", or from the bare number.
uint64_t miner_number(std::string_view address);

}  // namespace grotto::sectors

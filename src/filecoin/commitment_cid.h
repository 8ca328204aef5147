#pragma once

#include <string_view>

#include "algebra/fr.h"

namespace grotto {

// The commitment in a CID such as "bagboea4b5abc…": version 1, in base32, with a 32-byte digest.
// `what` names it in errors.
Fr commitment_in_cid(std::string_view cid, std::string_view what);

}  // namespace grotto

#pragma once

#include <string>

#include "filecoin/circuit_id.h"

namespace grotto {

// What Filecoin publishes about a circuit's two key files. A digest is the first 16 bytes of
// the file's BLAKE2b-512 hash, in hex.
struct OfficialKey {
  std::string stem;
  std::string_view params_digest;
  std::string_view vk_digest;

  static OfficialKey of(const CircuitId& id);
};

}  // namespace grotto

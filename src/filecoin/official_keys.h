#pragma once

#include <filesystem>
#include <string>

#include "base/bytes.h"
#include "base/progress.h"
#include "filecoin/circuit_id.h"

namespace grotto {

// What Filecoin publishes about a circuit's two key files. A digest is the first 16 bytes of
// the file's BLAKE2b-512 hash, in hex.
struct OfficialKey {
  std::string stem;
  std::string_view params_digest;
  std::string_view vk_digest;

  static OfficialKey of(const CircuitId& id);

  bool is_vk(ByteView encoding) const;

  // Reads the whole file, and throws unless it has the digest.
  void check_params(const std::filesystem::path& path, const Progress& progress) const;
};

}  // namespace grotto

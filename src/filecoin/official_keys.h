#pragma once

#include <filesystem>
#include <string>

#include "base/bytes.h"
#include "base/progress.h"
#include "filecoin/circuit_id.h"

namespace grotto {

// The first 16 bytes of the file's BLAKE2b-512 hash, in hex, as Filecoin publishes it.
std::string digest_of_file(const std::filesystem::path& path, const Progress& progress);

// What Filecoin publishes about one key file.
struct PublishedFile {
  std::string name;
  std::string cid;  // Its address in IPFS.
  std::string digest;

  // Reads the whole file, and throws unless it has the digest.
  void check(const std::filesystem::path& path, const Progress& progress) const;
};

struct OfficialKey {
  std::string stem;
  PublishedFile params;
  PublishedFile vk;

  static OfficialKey of(const CircuitId& id);

  bool is_vk(ByteView encoding) const;
};

}  // namespace grotto

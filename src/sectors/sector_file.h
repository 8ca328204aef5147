#pragma once

#include "base/file.h"
#include "filecoin/vanilla.h"
#include "sectors/readers.h"

namespace grotto::sectors {

inline constexpr uint64_t kNodeSize = sizeof(Bytes32);

// One file of a sector, opened only to read. Every access has the watch's time limit. Its errors
// name it, and are bad_input unless this process is short of descriptors or memory.
class SectorFile {
 public:
  SectorFile(const std::filesystem::path& path, ReadWatch& watch);

  const std::string& name() const { return name_; }
  uint64_t size() const { return file_.size(); }
  void require_size(uint64_t least) const;

  // Lets the disk fetch several ranges at once.
  void prefetch(uint64_t first_node, size_t count) const;

  Bytes read(uint64_t offset, size_t count) const;
  std::vector<Fr> nodes(uint64_t first_node, size_t count) const;

 private:
  std::string name_;
  ReadWatch& watch_;
  InputFile file_;
};

}  // namespace grotto::sectors

#pragma once

#include "base/os/file.h"
#include "filecoin/vanilla.h"
#include "sectors/read.h"

namespace grotto::sectors {

inline constexpr uint64_t kNodeSize = sizeof(Bytes32);

// The cause that a Read gives for this error of the system's.
Cause cause_of_file_error(std::error_code error);

// A file is not known to be missing while its whole store is. This throws a fault that may pass if
// `landmark`, which the store always has, is not there.
void require_mounted(const std::filesystem::path& landmark, ReadWatch& watch);

// One file of a sector, opened only to read. Every access has the watch's time limit. Its errors
// name it, and have the causes that a Read gives.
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

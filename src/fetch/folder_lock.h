#pragma once

#include <functional>
#include <optional>

#include "base/os/file.h"

namespace grotto::fetch {

// The lock that Lotus and Curio hold while they download into a parameter folder: a write lock on
// the empty file `fetch.lock`, which its holder removes at the end.
class FolderLock {
 public:
  // Calls `on_wait` first if another program holds the lock.
  FolderLock(const std::filesystem::path& folder, const std::function<void()>& on_wait);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  std::filesystem::path path_;
  std::optional<Descriptor> file_;
};

}  // namespace grotto::fetch

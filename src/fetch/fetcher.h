#pragma once

#include "filecoin/official_keys.h"

namespace grotto::fetch {

// Brings published files into a parameter folder, which Lotus or Curio may be filling too.
struct Fetcher {
  enum class Result : uint8_t { present, fetched, replaced };

  // IPFS_GATEWAY, or else the one that Lotus and Curio use. A file's CID is appended to it.
  static std::string default_gateway();

  std::filesystem::path folder;
  std::string gateway = default_gateway();
  Progress checking = ignore_progress;
  Progress downloading = ignore_progress;
  std::function<void()> on_wait = [] {};  // For another program's download to end.

  // The download goes to NAME.part, and takes the file's name only when it has the digest.
  Result fetch(const PublishedFile& file) const;

 private:
  bool has_digest(const PublishedFile& file, const std::filesystem::path& path) const;
  void download_checked(const PublishedFile& file, const std::filesystem::path& part) const;
};

}  // namespace grotto::fetch

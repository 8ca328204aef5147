#pragma once

#include "filecoin/official_keys.h"

namespace grotto::fetch {

// The unfinished copies of one published file. A wrong digest does not tell whether the bytes held
// or the gateway's are at fault, so a doubted copy is kept while the next one is completed:
//
//   NAME         a download that Lotus or Curio began, whose own bytes are never changed
//   NAME.part    our own download
//   NAME.2.part  a fresh start beside a doubted one
class Drafts {
 public:
  // The caller holds the folder's lock, and has found that any file called NAME has another digest.
  Drafts(const std::filesystem::path& folder, const PublishedFile& file, const Progress& checking,
         const Progress& downloading);

  // Returns a copy that has the digest, or throws why this URL gave none.
  std::filesystem::path complete_from(const std::string& url);

  // Gives that copy the file's name, and removes the others.
  void publish(const std::filesystem::path& sound) const;

 private:
  std::vector<std::filesystem::path> in_order() const;
  bool is_sound(const std::filesystem::path& draft) const;

  const PublishedFile& file_;
  const Progress& checking_;
  const Progress& downloading_;
  std::filesystem::path named_;
  std::filesystem::path part_;
  std::filesystem::path spare_;
  uint64_t size_found_wrong_;  // Of NAME, which need not be read again while it has this size.
};

// Throws if the file is there but cannot be read, since it may be sound and must not be replaced.
bool has_digest(const PublishedFile& file, const std::filesystem::path& path,
                const Progress& progress);

}  // namespace grotto::fetch

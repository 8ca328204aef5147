#pragma once

#include <filesystem>
#include <string>

#include "base/progress.h"

namespace grotto::fetch {

// How a download ended, if it did not fail.
struct Download {
  enum class End : uint8_t {
    complete,      // The server has nothing to add to the file.
    maybe_cut,     // Its reply has ended, but gave no length, so the connection may have broken.
    other_file,    // It sends other bytes than the file has, and at least as many.
    shorter_file,  // It has fewer bytes than the file, or other ones and does not say how many.
  };

  End end;
  uint64_t size_before_last_reply;
};

// Appends to the file at `path` what it lacks of `url`. It goes on after a broken connection, and
// checks the free space before it writes. Whatever the server replies, no byte of the file is
// changed or removed. An error names each thing that failed since the file last grew.
Download download(const std::string& url, const std::filesystem::path& path,
                  const Progress& progress);

}  // namespace grotto::fetch

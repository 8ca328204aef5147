// A parameter folder is shared. A miner must be able to write in it, whichever user runs that
// miner, and the daemon, which has a user of its own, must be able to read it. So what is made
// there takes its owner and mode from its place, and not from whoever ran the command or from their
// umask.
#pragma once

#include <filesystem>

#include "base/os/file.h"

namespace grotto::fetch {

// Makes the folder and its parents, where they are missing. One that root makes is like the folder
// that it is in: it has that owner, and is open to everyone if that one is, as /var/tmp is. So a
// miner that could have made the folder itself can still use it.
std::error_code create_shared_folder(const std::filesystem::path& folder);

enum class Writers : uint8_t { owner_alone, as_the_folder };

// Opens the file to read and append, making it if need be, and never follows a link. Everyone may
// read it, and root gives it to the folder's owner. On failure the number is negative, and errno is
// set.
Descriptor open_shared_file(const std::filesystem::path& path, Writers writers);

}  // namespace grotto::fetch

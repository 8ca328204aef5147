#pragma once

#include <filesystem>
#include <string>

#include "base/progress.h"

namespace grotto::fetch {

// Makes the file at `path` a whole copy of `url`, keeping what it holds already as the start. It
// goes on after a broken connection, and checks the free space before it writes. Whatever fails,
// the bytes that have arrived stay in the file.
void download(const std::string& url, const std::filesystem::path& path, const Progress& progress);

}  // namespace grotto::fetch

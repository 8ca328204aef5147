#pragma once

#include <filesystem>

namespace grotto {

// Whether a regular file is there, which this process may read. False means only that nothing has
// that name. Any other state throws, naming the file or the folder at fault, and the fix.
bool is_file_present(const std::filesystem::path& path);

}  // namespace grotto

#pragma once

#include <cstdint>
#include <filesystem>

namespace grotto {

// The most memory that this process can have: the machine's, or less if its control group or any
// above it has a limit, under cgroup v1 or v2. `root` is where /proc and /sys are found.
uint64_t memory_limit(const std::filesystem::path& root = "/");

}  // namespace grotto

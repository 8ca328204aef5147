// What the machine allows this process, and its control group and any above that, under cgroup v1
// or v2. `root` is where /proc and /sys are found.
#pragma once

#include <cstdint>
#include <filesystem>

namespace grotto {

// The most memory that it can have without being killed or throttled.
uint64_t memory_limit(const std::filesystem::path& root = "/");

// How many cores its CPU quota would keep busy, rounded up. SIZE_MAX if there is no quota.
size_t cores_in_quota(const std::filesystem::path& root = "/");

}  // namespace grotto

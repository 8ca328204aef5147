#include "base/machine_memory.h"

#include <fstream>

#include "base/bytes.h"

namespace grotto {
namespace {

namespace fs = std::filesystem;

// A container may see its own group at the top of the hierarchy, so every level is looked at. A
// file that is missing or says "max" sets no limit.
uint64_t lowest_limit(fs::path folder, const fs::path& group, std::string_view file) {
  uint64_t lowest = UINT64_MAX;
  for (const fs::path& step : group) {
    folder /= step.relative_path();
    uint64_t limit = 0;
    if (std::ifstream(folder / file) >> limit) lowest = std::min(lowest, limit);
  }
  return lowest;
}

}  // namespace

uint64_t memory_limit(const fs::path& root) {
  std::string label;
  uint64_t kibibytes = 0;
  std::ifstream(root / "proc/meminfo") >> label >> kibibytes;  // MemTotal comes first.
  uint64_t limit = kibibytes * kKiB;

  // Each line is "hierarchy:controllers:path", with no controllers named under v2.
  std::ifstream groups(root / "proc/self/cgroup");
  std::string controllers;
  std::string group;
  while (std::getline(groups, label, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      limit = std::min(limit, lowest_limit(root / "sys/fs/cgroup", group, "memory.max"));
    } else if (controllers.find("memory") != std::string::npos) {
      limit = std::min(limit,
                       lowest_limit(root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

}  // namespace grotto

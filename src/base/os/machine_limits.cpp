#include "base/os/machine_limits.h"

#include <fstream>
#include <vector>

#include "base/bytes.h"

namespace grotto {
namespace {

namespace fs = std::filesystem;

// A container may see its own group at the top of the hierarchy, so every level is looked at.
std::vector<fs::path> group_folders(const fs::path& root, const std::string& v1_controller) {
  std::vector<fs::path> folders;
  // Each line is "hierarchy:controllers:path", with no controllers named under v2.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string hierarchy, controllers, group; std::getline(groups, hierarchy, ':') &&
                                                  std::getline(groups, controllers, ':') &&
                                                  std::getline(groups, group);) {
    fs::path folder = root / "sys/fs/cgroup";
    if (!controllers.empty()) {
      if (("," + controllers + ",").find("," + v1_controller + ",") == std::string::npos) continue;
      folder /= v1_controller;
    }
    for (const fs::path& step : fs::path(group)) folders.push_back(folder /= step.relative_path());
  }
  return folders;
}

}  // namespace

// A file that is missing or says "max" sets no limit.
uint64_t memory_limit(const fs::path& root) {
  std::string label;
  uint64_t kibibytes = 0;
  std::ifstream(root / "proc/meminfo") >> label >> kibibytes;  // MemTotal comes first.
  uint64_t lowest = kibibytes * kKiB;
  for (const fs::path& folder : group_folders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (uint64_t limit = 0; std::ifstream(folder / file) >> limit)
        lowest = std::min(lowest, limit);
    }
  }
  return lowest;
}

size_t cores_in_quota(const fs::path& root) {
  size_t fewest = SIZE_MAX;
  for (const fs::path& folder : group_folders(root, "cpu")) {
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) fewest = std::min<size_t>(fewest, (quota + period - 1) / period);
  }
  return fewest;
}

}  // namespace grotto

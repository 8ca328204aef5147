#include "cli/doctor/card_users.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "base/error.h"

namespace grotto::cli {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> device_file_of(const fs::path& information) {
  std::ifstream words(information);
  for (std::string word; words >> word;) {
    if (word == "Minor:" && words >> word) return "/dev/nvidia" + word;
  }
  return std::nullopt;
}

// A process may end, or may not be ours to look at, so a folder that cannot be read is empty.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); entry != fs::directory_iterator();
       entry.increment(failure))
    entries.push_back(entry->path());
  std::ranges::sort(entries);
  return entries;
}

// The driver's own services hold every card open, and take none of its memory.
bool is_drivers_service(std::string_view name) {
  return name.starts_with("nvidia-") || name.starts_with("nv-");
}

}  // namespace

std::vector<std::string> other_users_of_card(const std::string& pci_address, const fs::path& root) {
  const auto device =
      device_file_of(root / "proc/driver/nvidia/gpus" / pci_address / "information");
  const auto is_the_card = [&](const fs::path& descriptor) {
    std::error_code closed;
    return fs::read_symlink(descriptor, closed) == device;
  };
  std::vector<std::string> users;
  for (const fs::path& process : entries_of(root / "proc")) {
    const int pid = std::atoi(process.filename().c_str());
    if (pid == 0 || pid == getpid() ||
        std::ranges::none_of(entries_of(process / "fd"), is_the_card))
      continue;
    std::string name;
    std::getline(std::ifstream(process / "comm"), name);
    if (!is_drivers_service(name)) users.push_back(fmt::format("{} (pid {})", quote(name), pid));
  }
  return users;
}

}  // namespace grotto::cli

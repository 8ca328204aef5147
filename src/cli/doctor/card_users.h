#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace grotto::cli {

// The other programs that have this card open, by name and pid. Only root sees those
// of other users. `root` is where /proc is found.
std::vector<std::string> other_users_of_card(const std::string& pci_address,
                                             const std::filesystem::path& root = "/");

}  // namespace grotto::cli

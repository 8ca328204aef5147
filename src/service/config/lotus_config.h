#pragma once

#include <filesystem>
#include <set>

#include "engine/kind_policy.h"
#include "sectors/readers.h"

namespace grotto {

// The settings of the worker for one lotus-miner.
struct LotusConfig {
  std::string name;  // For reports. Only a single [lotus] may have none.
  std::string listen;
  std::string advertise;      // By default, the address that it listens on.
  std::string api_info_file;  // By default, the variable MINER_API_INFO is read.
  std::set<Lane> roles{Lane::sealing};
  std::vector<std::filesystem::path> stores;
  Clock::duration read_timeout = sectors::Readers::kDefaultLimit;
  size_t max_sealing_calls = 4;
  Clock::duration give_up_after = std::chrono::hours(6);

  bool operator==(const LotusConfig&) const = default;

  bool has_fixed_port() const;

  void check() const;  // Throws if it cannot work.

  // For a [[lotus]] table. Gives it a name if it has none, and throws if it clashes with another.
  void set_apart_from(std::span<const LotusConfig> others);
};

}  // namespace grotto

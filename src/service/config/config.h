#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "base/os/standard_stream.h"
#include "engine/devices/devices.h"
#include "engine/kind_policy.h"
#include "engine/settings.h"
#include "filecoin/key_directory.h"
#include "sectors/readers.h"
#include "service/net/allow_list.h"

namespace grotto {

enum class LogFormat : uint8_t { text, json };

// A second gRPC port, since Curio can dial only in plaintext. All but `listen` name files.
struct TlsConfig {
  std::string listen;  // Empty means no such port.
  std::string cert;
  std::string key;
  std::string client_ca;
  std::string token_file;
};

// The settings of the worker for a lotus-miner.
struct LotusConfig {
  std::string listen;
  std::string advertise;      // By default, the address that it listens on.
  std::string api_info_file;  // By default, the variable MINER_API_INFO is read.
  std::set<Lane> roles{Lane::sealing};
  std::vector<std::filesystem::path> stores;
  Clock::duration read_timeout = sectors::Readers::kDefaultLimit;
  size_t max_sealing_calls = 4;
  Clock::duration give_up_after = std::chrono::hours(6);
};

struct Config {
  std::string listen = "127.0.0.1:9820";
  std::string status_listen;  // Empty means no HTTP.
  AllowList allow;
  AllowList status_allow;  // If it is empty, `allow` guards the status port too.
  TlsConfig tls;
  std::optional<LotusConfig> lotus;
  std::string state_dir;
  Clock::duration shutdown_grace = std::chrono::seconds(60);
  Clock::duration result_ttl = std::chrono::minutes(30);

  std::filesystem::path params_dir = KeyDirectory::default_path();
  std::optional<std::filesystem::path> derived_dir;  // By default, the parameter folder.
  bool dev_params = false;
  std::vector<CircuitId> preload;

  std::optional<uint64_t> total_budget;  // By default, the machine's memory less the margin.
  uint64_t safety_margin = 5 * kGiB;

  DeviceChoice devices;
  EngineSettings engine;  // Its host_budget is left for host_budget() to give.

  std::string log_level = "info";
  LogFormat log_format = LogFormat::text;
  bool log_timeline = false;
  Stream log_stream = Stream::error;

  // What the operator should hear about the file, once there is a log.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  // cuzk's own defaults for the address and the parameter folder. A file is read on top of these,
  // so that one written for cuzk finds its callers and its keys.
  static Config of_cuzk();

  // A bad value throws, naming the file and the key.
  static Config read(const std::filesystem::path& path);

  // A warning for each port that any machine on the network could use.
  std::vector<std::string> exposures() const;

  uint64_t host_budget() const;
  KeyDirectory keys() const;

  // `state_dir`, or else the folder that systemd gives. Throws if there is neither.
  std::filesystem::path state_folder() const;
};

}  // namespace grotto

#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "base/os/standard_stream.h"
#include "engine/devices/devices.h"
#include "engine/settings.h"
#include "filecoin/key_directory.h"
#include "service/config/lotus_config.h"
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

struct Config {
  std::string listen = "127.0.0.1:9820";
  std::string status_listen;  // Empty means no HTTP.
  AllowList allow;
  AllowList status_allow;  // If it is empty, `allow` guards the status port too.
  TlsConfig tls;
  std::vector<LotusConfig> lotus;  // One for each miner.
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
  // Its host_budget is left for host_budget() to give.
  EngineSettings engine{.takes_uploads = true};

  std::string log_level = "info";
  LogFormat log_format = LogFormat::text;
  bool log_timeline = false;
  Stream log_stream = Stream::error;

  // What the operator should hear about the file, once there is a log.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  std::filesystem::path file;  // Empty if none was read.

  // The value of each key in the file, as TOML, for a reload to compare.
  std::map<std::string, std::string> as_written;

  // cuzk's own defaults for the address and the parameter folder. A file is read on top of these,
  // so that one written for cuzk finds its callers and its keys.
  static Config of_cuzk();

  // A bad value throws, naming the file and the key.
  static Config read(const std::filesystem::path& path);

  void set_status_listen(const std::string& address);  // Throws unless it is HOST:PORT, or empty.

  // A warning for each port that any machine on the network could use.
  std::vector<std::string> exposures() const;

  // The keys that this file and the other write differently. It leaves out the Lotus tables.
  std::set<std::string> keys_changed_in(const Config& other) const;

  bool seals_for_lotus() const;
  uint64_t host_budget() const;
  KeyDirectory keys() const;

  // `state_dir`, or else the folder that systemd gives. Throws if there is neither.
  std::filesystem::path state_folder() const;
};

}  // namespace grotto

#pragma once

#include <filesystem>
#include <optional>

#include "engine/devices.h"
#include "engine/settings.h"
#include "filecoin/key_directory.h"
#include "server/allow_list.h"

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
  Clock::duration shutdown_grace = std::chrono::seconds(60);
  Clock::duration result_ttl = std::chrono::minutes(30);

  std::filesystem::path params_dir = KeyDirectory::default_path();
  bool dev_params = false;
  std::vector<CircuitId> preload;

  std::optional<uint64_t> total_budget;  // By default, the machine's memory less the margin.
  uint64_t safety_margin = 5 * kGiB;

  DeviceChoice devices;
  EngineSettings engine;  // Its host_budget is left for host_budget() to give.

  std::string log_level = "info";
  LogFormat log_format = LogFormat::text;
  bool log_timeline = false;

  // What the operator should hear about the file, once there is a log.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  // cuzk's own defaults for the address and the parameter folder. A file is read on top of these,
  // so that it means what it meant to cuzk.
  static Config of_cuzk();

  // A bad value throws, naming the file and the key.
  static Config read(const std::filesystem::path& path);

  // A warning for each port that any machine on the network could use.
  std::vector<std::string> exposures() const;

  uint64_t host_budget() const;
  KeyDirectory keys() const;
};

}  // namespace grotto

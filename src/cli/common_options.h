#pragma once

#include "cli/command.h"
#include "engine/devices/devices.h"
#include "engine/settings.h"
#include "filecoin/key_directory.h"
#include "filecoin/request.h"

namespace grotto::cli {

inline constexpr const char* kIdHelp =
    "porep, snap, wpost or winning, a hyphen, and 2k, 8m, 512m, 32g or 64g";
inline constexpr const char* kJsonHelp = "Print the figures as JSON";

inline constexpr const char* kFixForNoKeys =
    "run `grotto params fetch 32g` with your sector size, or name the right folder with "
    "--params-dir or srs.param_cache";

struct KeyOptions {
  std::optional<std::string> params_dir;
  std::optional<std::string> derived_dir;
  bool dev_params = false;

  void declare(Command command);
  KeyDirectory directory() const;
};

// A flag's value, such as "16GiB".
struct Size {
  uint64_t bytes = 0;
};

void parse_into(Size& size, const std::string& text);

// A miner's number, or its ID address such as "f01000".
struct MinerId {
  uint64_t number = 0;
};

void parse_into(MinerId& miner, const std::string& text);

struct DeviceOptions {
  bool cpu = false;

  void declare(Command command) {
    command.flag("--cpu", cpu, "Use the CPU even if there is a GPU");
  }
  DeviceChoice choice() const { return {.use_gpus = !cpu}; }
};

struct VramOption {
  std::optional<Size> limit;

  void declare(Command command) {
    command.option("--vram-limit", limit,
                   "The most to hold on each GPU, such as 15GiB [the whole card]");
  }
  void apply(EngineSettings& settings) const {
    if (limit) settings.device_budget = limit->bytes;
  }
};

struct InputOptions {
  std::string path;
  std::optional<MinerId> miner_id;
  std::optional<uint64_t> sector_number;

  void declare(Command command);
  Request read() const;
  void print_warnings(const std::vector<std::string>& warnings) const;
};

}  // namespace grotto::cli

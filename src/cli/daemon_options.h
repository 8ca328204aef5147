#pragma once

#include "cli/common_options.h"
#include "service/config/config.h"
#include "service/config/foreign_variables.h"

namespace grotto::cli {

// The flags that shape a daemon. They override its configuration file.
struct DaemonOptions {
  std::optional<std::string> config_path;
  KeyOptions keys;
  DeviceOptions devices;
  VramOption vram;

  // For a command that needs only to find the daemon's keys.
  void declare_keys_only(Command command, const std::string& config_flag = "-c,--config") {
    command.option(config_flag, config_path, "Configuration file, in cuzk's TOML format");
    keys.declare(command);
  }

  void declare(Command command, const std::string& config_flag = "-c,--config") {
    declare_keys_only(command, config_flag);
    devices.declare(command);
    vram.declare(command);
  }

  Config with_flags(Config config) const {
    if (keys.params_dir) config.params_dir = *keys.params_dir;
    if (keys.derived_dir) config.derived_dir = *keys.derived_dir;
    config.dev_params |= keys.dev_params;
    config.devices.use_gpus &= !devices.cpu;
    vram.apply(config.engine);
    std::ranges::copy(ignored_variables(), std::back_inserter(config.warnings));
    return config;
  }

  Config config() const { return with_flags(config_path ? Config::read(*config_path) : Config()); }
};

}  // namespace grotto::cli

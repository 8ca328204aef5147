#pragma once

#include "cli/common_options.h"
#include "server/config.h"

namespace grotto::cli {

// The flags that shape a daemon. They override its configuration file.
struct DaemonOptions {
  std::optional<std::string> config_path;
  KeyOptions keys;
  DeviceOptions devices;
  VramOption vram;

  void declare(Command command, const std::string& config_flag) {
    command.option(config_flag, config_path, "Configuration file, in cuzk's TOML format");
    keys.declare(command);
    devices.declare(command);
    vram.declare(command);
  }

  Config with_flags(Config config) const {
    if (keys.params_dir) config.params_dir = *keys.params_dir;
    config.dev_params |= keys.dev_params;
    config.devices.use_gpus &= !devices.cpu;
    vram.apply(config.engine);
    return config;
  }

  Config config() const { return with_flags(config_path ? Config::read(*config_path) : Config()); }
};

}  // namespace grotto::cli

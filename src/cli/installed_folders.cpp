#include "cli/installed_folders.h"

#include <unistd.h>

namespace grotto::cli {

Config config_with_installed_folders(const DaemonOptions& options) {
  constexpr const char* kInstalledConfig = "/etc/grotto/grotto.toml";
  Config config = options.config();
  const bool is_folder_named =
      options.config_path || options.keys.params_dir || !KeyDirectory::default_path("").empty();
  if (is_folder_named || eaccess(kInstalledConfig, R_OK) != 0) return config;

  const Config installed = Config::read(kInstalledConfig);
  config.params_dir = installed.params_dir;
  if (!config.derived_dir) config.derived_dir = installed.derived_dir;
  return config;
}

}  // namespace grotto::cli

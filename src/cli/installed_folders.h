#pragma once

#include "cli/daemon_options.h"

namespace grotto::cli {

// The configuration for a command that looks after the daemon's keys. If neither the command line
// nor FIL_PROOFS_PARAMETER_CACHE (which sudo drops) names their folder, it has the folders of the
// installed daemon, whose settings are in /etc/grotto/grotto.toml.
Config config_with_installed_folders(const DaemonOptions& options);

}  // namespace grotto::cli

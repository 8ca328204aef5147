#pragma once

#include "service/config/config.h"
#include "service/net/credentials.h"

namespace grotto {

// What a running daemon can take from a configuration that it has read again.
struct ReloadPlan {
  std::optional<TlsSecrets> tls;  // None if there is no TLS port, or it must stay as it is.
  bool takes_allow_lists = false;
  std::set<std::string> keys_that_need_restart;
  std::vector<std::string> warnings;

  // Throws if a file that `wanted` names is unfit. `started` is what the daemon was started with.
  static ReloadPlan make(const Config& started, const Config& wanted);
};

}  // namespace grotto

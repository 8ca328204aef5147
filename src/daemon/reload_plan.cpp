#include "daemon/reload_plan.h"

namespace grotto {

ReloadPlan ReloadPlan::make(const Config& started, const Config& wanted) {
  ReloadPlan plan{.keys_that_need_restart = started.keys_changed_in(wanted),
                  .warnings = wanted.warnings};
  for (const char* key : {"logging.level", "daemon.allow", "daemon.status_allow"})
    plan.keys_that_need_restart.erase(key);

  if (!wanted.tls.listen.empty()) plan.tls = TlsSecrets::read(wanted.tls);
  // The port cannot begin or cease to ask for certificates. Taking the other keys alone could leave
  // it open, as when tls.client_ca takes the place of tls.token_file.
  if (started.tls.listen.empty() || started.tls.client_ca.empty() != wanted.tls.client_ca.empty())
    plan.tls.reset();
  if (plan.tls) {
    for (const char* key : {"tls.cert", "tls.key", "tls.client_ca", "tls.token_file"})
      plan.keys_that_need_restart.erase(key);
  }

  // The new lists guard the ports that are open now.
  Config guarded = started;
  guarded.allow = wanted.allow;
  guarded.status_allow = wanted.status_allow;
  std::ranges::move(guarded.exposures(), std::back_inserter(plan.warnings));
  return plan;
}

}  // namespace grotto

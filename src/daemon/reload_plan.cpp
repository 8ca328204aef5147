#include "daemon/reload_plan.h"

namespace grotto {
namespace {

// The new lists would guard the ports that are open now. A file that narrows an address may drop
// its list, which must not open the old port to everyone.
bool lists_suit_open_ports(const Config& started, const Config& wanted) {
  Config guarded = started;
  guarded.allow = wanted.allow;
  guarded.status_allow = wanted.status_allow;
  const std::vector<std::string> intended = wanted.exposures();
  return std::ranges::all_of(guarded.exposures(), [&](const std::string& exposure) {
    return std::ranges::count(intended, exposure) > 0;
  });
}

}  // namespace

ReloadPlan ReloadPlan::make(const Config& started, const Config& wanted) {
  ReloadPlan plan{.takes_allow_lists = lists_suit_open_ports(started, wanted),
                  .keys_that_need_restart = started.keys_changed_in(wanted),
                  .warnings = wanted.warnings};
  plan.keys_that_need_restart.erase("logging.level");
  if (plan.takes_allow_lists) {
    for (const char* key : {"daemon.allow", "daemon.status_allow"})
      plan.keys_that_need_restart.erase(key);
    std::ranges::move(wanted.exposures(), std::back_inserter(plan.warnings));
  } else {
    plan.warnings.emplace_back(
        "the allow-lists stay as they were, since the new ones would open an old port to anyone");
  }

  if (!wanted.tls.listen.empty()) plan.tls = TlsSecrets::read(wanted.tls);
  // The port cannot begin or cease to ask for certificates. Taking the other keys alone could leave
  // it open, as when tls.client_ca takes the place of tls.token_file.
  if (started.tls.listen.empty() || started.tls.client_ca.empty() != wanted.tls.client_ca.empty())
    plan.tls.reset();
  if (plan.tls) {
    for (const char* key : {"tls.cert", "tls.key", "tls.client_ca", "tls.token_file"})
      plan.keys_that_need_restart.erase(key);
  }
  return plan;
}

}  // namespace grotto

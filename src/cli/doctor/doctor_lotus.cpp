#include "cli/doctor/doctor.h"
#include "frontends/lotus/dial_back.h"
#include "frontends/lotus/local_stores.h"

namespace grotto::cli {
namespace {

constexpr const char* kLotus = "lotus";

// Returns whether `check` passed, which it shows by returning what it found.
bool passes(Findings& findings, const std::string& fix, const std::function<std::string()>& check) {
  try {
    findings.ok(kLotus, check());
    return true;
  } catch (const Error& error) {
    findings.problem(kLotus, error.what(), fix);
    return false;
  }
}

void examine_miner(const Config& config, Findings& findings) {
  std::optional<lotus::Miner> miner;
  std::optional<lotus::MinerIdentity> identity;
  const bool is_connected = passes(
      findings,
      "check that the miner runs, and use what `lotus-miner auth api-info --perm admin` prints",
      [&] {
        identity = lotus::MinerIdentity::ask(
            miner.emplace(lotus::ApiInfo::find(config.lotus->api_info_file)));
        return fmt::format("miner {} at {} has {} sectors, and our token has admin rights",
                           identity->actor, miner->address(), identity->size.long_name());
      });
  if (!is_connected) return;

  passes(findings, "set lotus.listen and lotus.advertise to an address that the miner can dial",
         [&] { return "the miner can reach " + lotus::test_dial_back(*config.lotus, *miner); });
  for (const ProofKind kind : kProofKinds) {
    const CircuitId id{kind, identity->size};
    if (!config.lotus->roles.contains(policy_of(kind).lane)) continue;
    try {
      config.keys().open(id);
    } catch (const Error& error) {
      // Many miners make no SnapDeals.
      const bool is_optional = by_kind(kind, {false, true, false, false});
      findings.add({is_optional ? Finding::Level::warning : Finding::Level::problem, kLotus,
                    fmt::format("the miner is not offered {}: {}", id.name(), error.what()),
                    "fetch its parameter file"});
    }
  }
}

}  // namespace

void examine_lotus(const Config& config, sectors::Readers& readers, Findings& findings) {
  if (!config.lotus) return;
  examine_miner(config, findings);
  if (config.lotus->roles.contains(Lane::sealing)) {
    try {
      config.state_folder();
    } catch (const Error& error) {
      findings.warning(kLotus, error.what(), "nothing, if the daemon runs under its systemd unit");
    }
  }
  for (const std::filesystem::path& store : config.lotus->stores) {
    passes(findings, "mount it where the daemon's user can read it, or take it out of lotus.stores",
           [&] {
             return fmt::format("{} is the store {}", quote_whole(store.native()),
                                quote(readers.run_once(lotus::store_id_of(store))));
           });
  }
}

}  // namespace grotto::cli

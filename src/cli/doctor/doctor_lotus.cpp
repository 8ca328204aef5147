#include "cli/doctor/doctor.h"
#include "frontends/lotus/dial_back.h"
#include "frontends/lotus/local_stores.h"

namespace grotto::cli {
namespace {

constexpr const char* kLotus = "lotus";

// Examines one table of the configuration, and puts its name before each finding.
class MinerExamination {
 public:
  MinerExamination(const LotusConfig& table, Findings& findings)
      : table_(table), findings_(findings) {}

  // Gives nothing if the miner cannot be used.
  std::optional<lotus::MinerIdentity> connection() {
    std::optional<lotus::Miner> miner;
    std::optional<lotus::MinerIdentity> identity;
    check("check that the miner runs, and use what `lotus-miner auth api-info --perm admin` prints",
          [&] {
            identity = lotus::MinerIdentity::ask(
                miner.emplace(lotus::ApiInfo::find(table_.api_info_file)));
            return fmt::format("miner {} at {} has {} sectors, and our token has admin rights",
                               identity->actor, miner->address(), identity->size.long_name());
          });
    if (!identity) return std::nullopt;
    check("set lotus.listen and lotus.advertise to an address that the miner can dial",
          [&] { return "the miner can reach " + lotus::test_dial_back(table_, *miner); });
    return identity;
  }

  void keys(const KeyDirectory& directory, SectorSize size) {
    for (const ProofKind kind : kProofKinds) {
      const CircuitId id{kind, size};
      if (!table_.roles.contains(policy_of(kind).lane)) continue;
      try {
        directory.open(id);
      } catch (const Error& error) {
        // Many miners make no SnapDeals.
        const bool is_optional = by_kind(kind, {false, true, false, false});
        add(is_optional ? Finding::Level::warning : Finding::Level::problem,
            fmt::format("the miner is not offered {}: {}", id.name(), error.what()),
            "fetch its parameter file");
      }
    }
  }

  // `sealed_for` has the actors of the earlier tables with that role.
  void sealing_role(const lotus::MinerIdentity& identity, std::set<uint64_t>& sealed_for) {
    if (!table_.roles.contains(Lane::sealing) || sealed_for.insert(identity.id).second) return;
    add(Finding::Level::problem,
        fmt::format("an earlier table has the sealing role for miner {} too", identity.actor),
        "give each table its own miner's lotus.api_info_file");
  }

  void stores(sectors::Readers& readers) {
    for (const std::filesystem::path& store : table_.stores) {
      check("mount it where the daemon's user can read it, or take it out of lotus.stores", [&] {
        return fmt::format("{} is the store {}", quote_whole(store.native()),
                           quote(readers.run_once(lotus::store_id_of(store))));
      });
    }
  }

 private:
  void add(Finding::Level level, const std::string& text, const std::string& fix) {
    findings_.add(
        {level, kLotus, table_.name.empty() ? text : quote(table_.name) + ": " + text, fix});
  }

  // `find` passes by returning what it found.
  void check(const std::string& fix, const std::function<std::string()>& find) {
    try {
      add(Finding::Level::ok, find(), "");
    } catch (const Error& error) {
      add(Finding::Level::problem, error.what(), fix);
    }
  }

  const LotusConfig& table_;
  Findings& findings_;
};

}  // namespace

void examine_lotus(const Config& config, sectors::Readers& readers, Findings& findings) {
  std::set<uint64_t> sealed_for;
  for (const LotusConfig& table : config.lotus) {
    MinerExamination examine(table, findings);
    if (const auto identity = examine.connection()) {
      examine.keys(config.keys(), identity->size);
      examine.sealing_role(*identity, sealed_for);
    }
    examine.stores(readers);
  }
  try {
    if (config.seals_for_lotus()) config.state_folder();
  } catch (const Error& error) {
    findings.warning(kLotus, error.what(), "nothing, if the daemon runs under its systemd unit");
  }
}

}  // namespace grotto::cli

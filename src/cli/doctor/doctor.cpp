#include "cli/doctor/doctor.h"

#include "cli/commands.h"
#include "cli/installed_folders.h"
#include "cli/with_readers.h"

namespace grotto::cli {
namespace {

struct Doctor {
  std::vector<std::string> ids;
  DaemonOptions options;
  bool no_proofs = false;
  bool json = false;
  bool report = false;
  std::optional<std::string> output;

  void declare(Command command) {
    command.option("ids", ids, "Circuits to try [all that have a .params file or are preloaded]");
    options.declare(command);
    command.flag("--no-proofs", no_proofs,
                 "Load no key and prove nothing, as beside a live daemon");
    command.flag("--json", json, "Print the findings as JSON");
    command.flag("--report", report,
                 "Also write the results and times to a file that is safe to share");
    command.option("-o,--output", output, "Where to write that report [grotto-report.json]");
  }

  // The place is tried first, so that minutes of proving are not lost to a mistyped path.
  std::optional<std::string> report_path() const {
    if (!report && !output) return std::nullopt;
    std::string path = output.value_or("grotto-report.json");
    in_context(path, [&] { const OutputFile trial(path, 1, OutputFile::IfPresent::replace); });
    return path;
  }

  std::optional<Config> read_config(Findings& findings) const {
    try {
      return config_with_installed_folders(options);
    } catch (const Error& error) {
      findings.problem("config", error.what(), "correct it: the daemon would not start");
      return std::nullopt;
    }
  }

  void run() const {
    with_readers({}, [&](sectors::Readers& readers) { examine(readers); });
  }

  void examine(sectors::Readers& readers) const {
    std::vector<CircuitId> named;
    std::ranges::transform(ids, std::back_inserter(named), CircuitId::parse);

    Findings findings(json, report_path());
    if (std::optional<Config> config = read_config(findings)) {
      config->engine.host_budget = config->host_budget();
      examine_config(*config, findings);
      Backends backends = examine_devices(*config, findings);
      findings.shared().add_machine(*config, backends);
      examine_memory(*config, findings);
      examine_lotus(*config, readers, findings);
      examine_cleaning(*config, findings);
      const auto keys = examine_keys(*config, named, backends, findings);
      if (!no_proofs) prove_samples(*config, keys, std::move(backends), findings);
    }
    findings.conclude();
  }
};

}  // namespace

void add_doctor(Command parent) {
  parent.add<Doctor>("doctor", "Check that this machine can prove, and say what to fix");
}

}  // namespace grotto::cli

#include "cli/doctor.h"

#include "cli/commands.h"
#include "cli/daemon_options.h"

namespace grotto::cli {
namespace {

struct Doctor {
  std::vector<std::string> ids;
  DaemonOptions options;
  bool no_proofs = false;
  bool json = false;

  void declare(Command command) {
    command.option("ids", ids, "Circuits to try [all that have a .params file or are preloaded]");
    options.declare(command, "-c,--config");
    command.flag("--no-proofs", no_proofs,
                 "Load no key and prove nothing, as beside a live daemon");
    command.flag("--json", json, "Print the findings as JSON");
  }

  std::optional<Config> read_config(Findings& findings) const {
    try {
      return options.config();
    } catch (const Error& error) {
      findings.problem("config", error.what(), "correct it: the daemon would not start");
      return std::nullopt;
    }
  }

  void run() const {
    std::vector<CircuitId> named;
    std::ranges::transform(ids, std::back_inserter(named), CircuitId::parse);

    Findings findings(json);
    if (std::optional<Config> config = read_config(findings)) {
      config->engine.host_budget = config->host_budget();
      examine_config(*config, findings);
      Backends backends = examine_devices(*config, findings);
      examine_memory(*config, findings);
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

#include "cli/commands.h"
#include "cli/installed_folders.h"
#include "cli/params_derive.h"
#include "cli/params_fetch.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

struct Generate {
  std::string id;
  KeyOptions keys;
  DeviceOptions devices;
  bool derived = false;
  bool json = false;

  void declare(Command command) {
    command.required("id", id, kIdHelp);
    keys.declare(command);
    devices.declare(command);
    command.flag("--derived", derived, "PoRep and SnapDeals: write the derived key too");
    command.flag("--json", json, kJsonHelp);
  }

  void run() const {
    const Clock::time_point start = Clock::now();
    const CircuitId circuit_id = CircuitId::parse(id);
    const KeyDirectory directory = keys.directory();
    if (directory.is_shared_with_miners()) {
      fmt::print(stderr,
                 "warning: Curio and Lotus read their keys from {}, and the chain rejects proofs "
                 "made with a development key. Keep such keys apart with --params-dir. For the "
                 "official key, run `grotto params fetch {}`.\n",
                 directory.path().string(), circuit_id.name());
    }
    const Circuit circuit = compile_circuit(circuit_id);
    const auto backends = open_devices(devices.choice());
    directory.generate(circuit_id, circuit, derived, *backends[0],
                       ProgressBar().of("generating " + id));

    const std::string path = directory.params_path(circuit_id);
    const uint64_t size = KeyLayout::of(circuit).file_size();
    const std::string device = backends[0]->info().name;
    const std::string derived_path = directory.derived_path(circuit_id);
    const uint64_t derived_size = DerivedLayout::of(circuit).file_size();
    if (json) {
      Report report{{"circuit", circuit_id.name()},
                    {"params", path},
                    {"vk", directory.vk_path(circuit_id)},
                    {"bytes", size},
                    {"device", device},
                    {"seconds", seconds_since(start)}};
      if (derived) report.update({{"derived", derived_path}, {"derived_bytes", derived_size}});
      print_json(report);
    } else {
      fmt::print(
          "Wrote {} and its .vk\n{} in {:.1f} s on {}. This is a development key: the chain "
          "rejects its proofs.\n",
          path, format_size(size), seconds_since(start), device);
      if (derived) fmt::print("Wrote {}, {}\n", derived_path, format_size(derived_size));
    }
  }
};

struct Check {
  std::vector<std::string> ids;
  DaemonOptions options;
  bool json = false;

  void declare(Command command) {
    command.option("ids", ids, "Circuits to check [all that have a .params file]");
    options.declare_keys_only(command);
    command.flag("--json", json, kJsonHelp);
  }

  std::vector<CircuitId> chosen(const KeyDirectory& directory) const {
    std::vector<CircuitId> circuits;
    std::ranges::transform(ids, std::back_inserter(circuits), CircuitId::parse);
    if (circuits.empty()) circuits = directory.circuits();
    if (circuits.empty()) {
      throw Error(Cause::bad_key, "{}: it has no .params file to check", directory.path().string())
          .with_fix(kFixForNoKeys);
    }
    return circuits;
  }

  // Adds to the circuit's `entry` if it has a derived key.
  void check_derived(const KeyDirectory& directory, const CircuitId& id, const Circuit& circuit,
                     Report& entry) const {
    const std::string path = directory.derived_path(id);
    try {
      const auto file = directory.open_derived(id, circuit, directory.verifying_key(id));
      if (!file) return;
      file->check_contents(circuit, ProgressBar().of("checking the derived " + id.name()));
    } catch (const Error& error) {
      entry["derived"] = {{"path", path}, {"ok", false}, {"error", error.what()}};
      throw;
    }
    entry["derived"] = {{"path", path}, {"ok", true}};
    if (!json) fmt::print("{}: its derived key is ok\n", id.name());
  }

  // One bad file does not hide the next.
  void run() const {
    const KeyDirectory directory = config_with_installed_folders(options).keys();
    Report report = Report::array();
    std::string faults;
    for (const CircuitId& id : chosen(directory)) {
      Report& entry = report.emplace_back(
          Report{{"circuit", id.name()}, {"params", directory.params_path(id)}, {"ok", false}});
      try {
        const Circuit circuit = compile_circuit(id);
        const bool is_official =
            directory.check_fully(id, circuit, ProgressBar().of("checking " + id.name()));
        entry.update({{"ok", true}, {"official", is_official}});
        if (!json)
          fmt::print("{}: ok, {}\n", id.name(),
                     is_official ? "the official key" : "a development key");
        check_derived(directory, id, circuit, entry);
      } catch (const Error& error) {
        if (!entry.contains("derived")) entry["error"] = error.what();
        faults += (faults.empty() ? "" : "\n") + std::string(error.what());
      }
    }
    if (json) print_json(report);
    if (!faults.empty()) throw Error(Cause::bad_key, "{}", faults);
  }
};

}  // namespace

void add_params(Command parent) {
  const Command params = parent.group("params", "Fetch, make and check parameter files");
  add_fetch(params);
  params.add<Generate>("generate", "Write development parameters under the official names");
  add_derive(params);
  params.add<Check>("check", "Check files against the official digests and the circuit");
}

}  // namespace grotto::cli

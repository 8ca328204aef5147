#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

struct Generate {
  std::string id;
  KeyOptions keys;
  DeviceOptions devices;
  bool json = false;

  void declare(Command command) {
    command.required("id", id, kIdHelp);
    keys.declare(command);
    devices.declare(command);
    command.flag("--json", json, kJsonHelp);
  }

  void run() const {
    const Clock::time_point start = Clock::now();
    const CircuitId circuit_id = CircuitId::parse(id);
    const Circuit circuit = compile_circuit(circuit_id);
    const KeyDirectory directory = keys.directory();
    const auto backends = open_devices(devices.choice());
    directory.generate(circuit_id, circuit, *backends[0], ProgressBar().of("generating " + id));

    const std::string path = directory.params_path(circuit_id);
    const uint64_t size = KeyLayout::of(circuit).file_size();
    const std::string device = backends[0]->info().name;
    if (json) {
      print_json({{"circuit", id},
                  {"params", path},
                  {"vk", directory.vk_path(circuit_id)},
                  {"bytes", size},
                  {"device", device},
                  {"seconds", seconds_since(start)}});
    } else {
      fmt::print(
          "Wrote {} and its .vk\n{} in {:.1f} s on {}. This is a development key: the chain "
          "rejects its proofs.\n",
          path, format_size(size), seconds_since(start), device);
    }
  }
};

struct Check {
  std::vector<std::string> ids;
  KeyOptions keys;
  bool json = false;

  void declare(Command command) {
    command.option("ids", ids, "Circuits to check [all that have a .params file]");
    keys.declare(command);
    command.flag("--json", json, kJsonHelp);
  }

  std::vector<CircuitId> chosen(const KeyDirectory& directory) const {
    std::vector<CircuitId> circuits;
    std::ranges::transform(ids, std::back_inserter(circuits), CircuitId::parse);
    if (!circuits.empty()) return circuits;
    std::ranges::copy_if(CircuitId::all(), std::back_inserter(circuits), [&](const CircuitId& id) {
      return std::filesystem::exists(directory.params_path(id));
    });
    if (circuits.empty())
      throw Error(Cause::bad_key, "{}: it has no .params file to check", directory.path().string());
    return circuits;
  }

  // One bad file does not hide the next.
  void run() const {
    const KeyDirectory directory = keys.directory();
    Report report = Report::array();
    std::string faults;
    for (const CircuitId& id : chosen(directory)) {
      Report& entry = report.emplace_back(
          Report{{"circuit", id.name()}, {"params", directory.params_path(id)}, {"ok", false}});
      try {
        const bool is_official = directory.check_fully(id, compile_circuit(id),
                                                       ProgressBar().of("checking " + id.name()));
        entry.update({{"ok", true}, {"official", is_official}});
        if (!json)
          fmt::print("{}: ok, {}\n", id.name(),
                     is_official ? "the official key" : "a development key");
      } catch (const Error& error) {
        entry["error"] = error.what();
        faults += (faults.empty() ? "" : "\n") + std::string(error.what());
      }
    }
    if (json) print_json(report);
    if (!faults.empty()) throw Error(Cause::bad_key, "{}", faults);
  }
};

}  // namespace

void add_params(Command parent) {
  const Command params = parent.group("params", "Make and check parameter files");
  params.add<Generate>("generate", "Write development parameters under the official names");
  params.add<Check>("check", "Check files against the official digests and the circuit");
}

}  // namespace grotto::cli

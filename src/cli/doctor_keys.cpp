// The parameter files, and whether each key fits each device.
#include "cli/doctor.h"
#include "engine/budget.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

std::vector<CircuitId> expected_keys(const Config& config) {
  std::vector<CircuitId> ids;
  std::ranges::copy_if(CircuitId::all(), std::back_inserter(ids), [&](const CircuitId& id) {
    std::error_code unreadable;
    return std::filesystem::exists(config.keys().params_path(id), unreadable) ||
           std::ranges::count(config.preload, id) > 0;
  });
  return ids;
}

// Returns the circuit if the file is fit for it. Only the file's head and lengths are read.
std::optional<Circuit> examine_file(const KeyDirectory& keys, const CircuitId& id,
                                    Findings& findings) {
  try {
    const KeyFile file = keys.open(id);
    Circuit circuit = compile_circuit(id);
    file.check_fits(circuit);
    findings.ok(id.name(), fmt::format("its file of {} matches the circuit",
                                       format_size(file.layout().file_size())));
    return circuit;
  } catch (const Error& error) {
    findings.problem(id.name(), error.what(),
                     "put the official .params file there, readable by the daemon's user");
    return std::nullopt;
  }
}

// The daemon serves a key that fits any one device.
std::vector<size_t> examine_fit(const CircuitId& id, const Circuit& circuit,
                                const Backends& backends, const EngineSettings& settings,
                                Findings& findings) {
  std::vector<DeviceInfo> devices;
  for (const auto& backend : backends) devices.push_back(backend->info());
  const std::vector<KeyPools> pools = KeyPools::of(devices, settings);

  std::vector<size_t> fitting;
  std::vector<std::string> refusals;
  for (size_t i = 0; i < devices.size(); ++i) {
    const Footprint need = backends[i]->footprint(circuit, pools[i].room_for(id.kind, settings));
    if (!fits(need, pools[i].capacity_for(id.kind))) {
      refusals.push_back(
          fmt::format("on {}, {}", devices[i].label(), pools[i].explain_misfit(id, need).what()));
      continue;
    }
    const std::string on_card =
        devices[i].is_gpu() ? format_size(need.on_device()) + " of the card and " : "";
    findings.ok(id.name(), fmt::format("on {} it takes {}{} of host memory", devices[i].label(),
                                       on_card, format_size(need.host_bytes + need.copy_bytes)));
    fitting.push_back(i);
  }
  for (const std::string& refusal : refusals) {
    findings.add({fitting.empty() ? Finding::Level::problem : Finding::Level::warning, id.name(),
                  refusal,
                  "raise memory.total_budget (host) or gpus.vram_limit (GPU); `grotto plan` shows "
                  "what a card needs"});
  }
  return fitting;
}

}  // namespace

std::vector<UsableKey> examine_keys(const Config& config, std::vector<CircuitId> named,
                                    const Backends& backends, Findings& findings) {
  const std::vector<CircuitId> ids = named.empty() ? expected_keys(config) : std::move(named);
  if (ids.empty()) {
    findings.problem("keys", config.params_dir.string() + " has no parameter file that can be read",
                     "fetch Filecoin's v28 files, or name their folder with --params-dir or "
                     "srs.param_cache");
  } else {
    findings.ok("keys", "they are read from " + config.params_dir.string());
  }

  std::vector<UsableKey> usable;
  for (const CircuitId& id : ids) {
    if (const auto circuit = examine_file(config.keys(), id, findings))
      usable.push_back({id, examine_fit(id, *circuit, backends, config.engine, findings)});
  }
  return usable;
}

}  // namespace grotto::cli

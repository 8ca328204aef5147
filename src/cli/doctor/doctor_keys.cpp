// The parameter files, and whether each key fits each device.
#include "cli/common_options.h"
#include "cli/derivation_offer.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/doctor_speed.h"
#include "engine/keys/circuit_fit.h"
#include "engine/keys/key_choice.h"
#include "filecoin/official_keys.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/reference_witness.h"
#include "service/report/readiness.h"

namespace grotto::cli {
namespace {

// Says so if there are none.
std::vector<CircuitId> expected_keys(const Config& config, Findings& findings) {
  std::set<CircuitId> ids(config.preload.begin(), config.preload.end());
  try {
    std::ranges::copy(config.keys().circuits(), std::inserter(ids, ids.end()));
  } catch (const Error& error) {
    findings.problem(
        "keys", std::string(error.reason()),
        error.fix().empty() ? "check the folder's disk or mount" : std::string(error.fix()));
    return {};
  }
  if (ids.empty())
    findings.problem("keys", config.params_dir.string() + " has no parameter file", kFixForNoKeys);
  return {ids.begin(), ids.end()};
}

struct SoundFile {
  Circuit circuit;
  VerifyingKey verifying_key;
};

// Empty unless the file is fit for its circuit. Only the file's head and lengths are read.
std::optional<SoundFile> examine_file(const KeyDirectory& keys, const CircuitId& id,
                                      Findings& findings) {
  try {
    const KeyFile file = keys.open(id);
    Circuit circuit = compile_circuit(id);
    file.check_fits(circuit);
    keys.check_vk_file_agrees(id, file);
    findings.ok(id.name(), fmt::format("its file of {} matches the circuit",
                                       format_size(file.layout().file_size())));
    return SoundFile{std::move(circuit), file.verifying_key()};
  } catch (const Error& error) {
    findings.problem(id.name(), std::string(error.reason()), fix_for(error, id));
    findings.shared().add_key_fault(id, error);
    return std::nullopt;
  }
}

// Returns the form that the daemon would use.
KeyForm examine_derived_key(const Config& config, const CircuitId& id, const SoundFile& file,
                            const Backends& backends, const Hardware& hardware,
                            Findings& findings) {
  if (!has_derived_key(id.kind)) return KeyForm::plain;
  const KeyChoice choice = KeyChoice::make(Catalog::filecoin(config.keys()), id, file.circuit,
                                           file.verifying_key, backends, config.engine);
  if (choice.derived) {
    findings.ok(id.name(),
                "it is proved with the derived key in " + choice.derived->path().string());
  } else if (choice.warning) {
    findings.warning(
        id.name(), *choice.warning,
        fmt::format("if the file is at fault, remove it and run `grotto params derive {}`",
                    id.name()));
  } else {
    const auto plain = KeyShape::of(file.circuit, KeyForm::plain);
    const auto offer = DerivationOffer::of(file.circuit, {id, plain, hardware, config.engine});
    findings.ok(id.name(),
                fmt::format("{} (`grotto params derive {}`)", offer.describe(), id.name()));
  }
  return choice.form();
}

// The daemon serves a key that fits any one device.
std::vector<size_t> examine_fit(const CircuitId& id, const KeyShape& shape,
                                const Backends& backends, const EngineSettings& settings,
                                Findings& findings) {
  const std::vector<DeviceInfo> devices = describe(backends);
  const CircuitFit fit = CircuitFit::of(id, shape, backends, settings);

  std::vector<size_t> fitting;
  std::vector<Error> refusals;
  for (size_t i = 0; i < devices.size(); ++i) {
    const auto& [need, least, key_misfit, copy] = fit.devices[i];
    if (const std::optional<Error>& misfit = key_misfit ? key_misfit : fit.witness_misfit) {
      const Error refusal(Cause::unsupported, "on {}, {}", devices[i].label(), misfit->what());
      findings.shared().add_failure(id, devices[i], refusal);
      refusals.push_back(refusal);
      continue;
    }
    const std::string on_card =
        devices[i].is_gpu() ? format_size(need.on_device()) + " of the card and " : "";
    findings.ok(id.name(), fmt::format("on {} it takes {}{} of host memory", devices[i].label(),
                                       on_card, format_size(need.host_bytes + copy)));
    fitting.push_back(i);
  }
  for (const Error& refusal : refusals) {
    findings.add({fitting.empty() ? Finding::Level::problem : Finding::Level::warning, id.name(),
                  refusal.what(), fix_for(refusal, id)});
  }
  return fitting;
}

}  // namespace

std::vector<UsableKey> examine_keys(const Config& config, std::vector<CircuitId> named,
                                    const Backends& backends, Findings& findings) {
  const std::vector<CircuitId> ids =
      named.empty() ? expected_keys(config, findings) : std::move(named);
  if (!ids.empty()) findings.ok("keys", "they are read from " + config.params_dir.string());

  std::vector<Hardware> cards;  // One for each back end, or none for the CPU.
  for (const DeviceInfo& device : describe(backends)) {
    if (device.is_gpu()) cards.push_back(Hardware::of(device));
  }
  for (Hardware& card : cards) card.additions = config.devices.additions;
  std::vector<UsableKey> usable;
  for (const CircuitId& id : ids) {
    const auto file = examine_file(config.keys(), id, findings);
    if (!file) continue;
    measure_disk(config.keys(), id, cards);
    const KeyForm form = examine_derived_key(config, id, *file, backends,
                                             cards.empty() ? Hardware() : cards.front(), findings);
    findings.shared().add_key(id, OfficialKey::of(id).is_vk(file->verifying_key.encode()), form);
    const auto shape = KeyShape::of(file->circuit, form);
    usable.push_back({id, examine_fit(id, shape, backends, config.engine, findings)});
    for (const size_t device : usable.back().devices) {
      if (!cards.empty()) examine_speed(id, shape, cards[device], config.engine, findings);
    }
  }
  return usable;
}

}  // namespace grotto::cli

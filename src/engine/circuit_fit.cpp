#include "engine/circuit_fit.h"

#include "engine/devices.h"
#include "engine/key_choice.h"
#include "filecoin/proof_kinds.h"

namespace grotto {

CircuitFit CircuitFit::of(const CircuitId& id, const KeyShape& shape, const Backends& backends,
                          const EngineSettings& settings) {
  std::vector<Footprint> footprints;
  std::ranges::transform(sizes_on(backends, shape, id.kind, settings),
                         std::back_inserter(footprints), &KeySizes::best);
  return of(id, shape.circuit, describe(backends), footprints, settings);
}

CircuitFit CircuitFit::of(const CircuitId& id, const Circuit& circuit,
                          const std::vector<DeviceInfo>& devices,
                          std::span<const Footprint> footprints, const EngineSettings& settings) {
  CircuitFit fit{.witness_bytes = Witness::size_in_bytes(circuit)};
  for (const KeyPools& pools : KeyPools::of(devices, settings)) {
    const Footprint& need = footprints[fit.devices.size()];
    OnDevice& device = fit.devices.emplace_back(OnDevice{need});
    device.copy_bytes = std::min(need.streamed_bytes, pools.room_for(id.kind, settings).copy_bytes);
    if (!fits(need, pools.capacity_for(id.kind))) device.misfit = pools.explain_misfit(id, need);
  }

  // An empty ledger refuses just what the engine's would refuse for ever.
  HostLedger ledger(settings.host_budget, std::ranges::none_of(devices, &DeviceInfo::is_gpu));
  const Reservation compiled = ledger.record_circuit(circuit.size_in_bytes());
  try {
    ledger.reserve_working(policy_of(id.kind).lane, partitions_in_job(id) * fit.witness_bytes);
  } catch (const Error& error) {
    fit.witness_misfit = error;
  }
  return fit;
}

std::optional<Error> CircuitFit::misfit() const {
  const auto has_room = [](const OnDevice& device) { return !device.misfit; };
  if (devices.empty() || std::ranges::any_of(devices, has_room)) return witness_misfit;
  return devices.front().misfit;
}

}  // namespace grotto

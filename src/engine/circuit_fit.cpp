#include "engine/circuit_fit.h"

#include "engine/devices.h"
#include "engine/host_ledger.h"
#include "engine/key_pools.h"
#include "filecoin/proof_kinds.h"

namespace grotto {

CircuitFit CircuitFit::of(const CircuitId& id, const KeyShape& shape, const Backends& backends,
                          const EngineSettings& settings) {
  const std::vector<DeviceInfo> devices = describe(backends);
  const std::vector<KeyPools> pools = KeyPools::of(devices, settings);
  CircuitFit fit;
  for (size_t i = 0; i < devices.size(); ++i) {
    OnDevice& device = fit.devices.emplace_back();
    device.footprint = backends[i]->footprint(shape, pools[i].room_for(id.kind, settings));
    if (!fits(device.footprint, pools[i].capacity_for(id.kind)))
      device.misfit = pools[i].explain_misfit(id, device.footprint);
  }

  // An empty ledger refuses just what the engine's would refuse for ever.
  HostLedger ledger(settings.host_budget, std::ranges::none_of(devices, &DeviceInfo::is_gpu));
  const Reservation circuit = ledger.record_circuit(shape.circuit.size_in_bytes());
  try {
    ledger.reserve_working(policy_of(id.kind).lane,
                           partitions_in_job(id) * Witness::size_in_bytes(shape.circuit));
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

#include "engine/keys/circuit_fit.h"

#include "engine/devices/devices.h"
#include "engine/jobs/host_ledger.h"
#include "engine/keys/key_pools.h"
#include "filecoin/proof_kinds.h"

namespace grotto {

CircuitFit CircuitFit::of(const CircuitId& id, const KeyShape& shape, const Backends& backends,
                          const EngineSettings& settings) {
  const auto footprint_in = [&](size_t device, const Room& room) {
    return backends[device]->footprint(shape, room);
  };
  return of(id, shape.circuit, describe(backends), footprint_in, settings);
}

CircuitFit CircuitFit::of(const CircuitId& id, const Circuit& circuit,
                          const std::vector<DeviceInfo>& devices,
                          const std::function<Footprint(size_t device, const Room&)>& footprint_in,
                          const EngineSettings& settings) {
  CircuitFit fit{.witness_bytes = Witness::size_in_bytes(circuit)};
  for (const KeyPools& pools : KeyPools::of(devices, settings)) {
    const size_t index = fit.devices.size();
    const Room room = pools.room_for(id.kind, settings);
    OnDevice& device = fit.devices.emplace_back(
        OnDevice{footprint_in(index, room), footprint_in(index, {.device_bytes = 0})});
    device.copy_bytes = std::min(device.footprint.streamed_bytes, room.copy_bytes);
    if (!fits(device.footprint, pools.capacity_for(id.kind)))
      device.misfit = pools.explain_misfit(id, device.footprint);
  }

  // An empty ledger throws only for witnesses that the engine could never find room for.
  HostLedger ledger(settings.host_budget, std::ranges::none_of(devices, &DeviceInfo::is_gpu),
                    settings.upload_quota());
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

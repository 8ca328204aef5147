#pragma once

#include "engine/kind_policy.h"
#include "engine/settings.h"

namespace grotto {

// The room for keys on one device, by its budget. Another process may leave less.
struct KeyPools {
  PerPool<Footprint> capacities;

  static std::vector<KeyPools> of(const std::vector<DeviceInfo>& devices,
                                  const EngineSettings& settings);

  const Footprint& capacity_for(ProofKind kind) const { return capacities[policy_of(kind).pool]; }

  // For a key that does not fit. It says which memory is short.
  Error explain_misfit(const CircuitId& id, const Footprint& need) const;

  // What a key may take of an empty pool.
  Room room_for(ProofKind kind, const EngineSettings& settings) const;
};

// What two keys of one pool take together.
inline Footprint operator+(const Footprint& x, const Footprint& y) {
  return {x.device_bytes + y.device_bytes, std::max(x.workspace_bytes, y.workspace_bytes),
          x.host_bytes + y.host_bytes};
}

inline bool fits(const Footprint& need, const Footprint& room) {
  return need.on_device() <= room.device_bytes && need.host_bytes <= room.host_bytes;
}

}  // namespace grotto

#pragma once

#include "engine/job.h"
#include "engine/settings.h"
#include "filecoin/circuit_id.h"

namespace grotto {

// The host's memory, in fixed shares. Nothing waits for a share that it is itself holding up, and
// sealing cannot take what a PoSt will need to be admitted.
struct HostBudget {
  PerLane<uint64_t> queue;   // Requests and decoded statements.
  uint64_t working;          // Decoding, witnesses and compiled circuits.
  uint64_t winning_reserve;  // The part of `working` that only WinningPoSt may use.
  uint64_t keys;

  // A GPU's keys need little of the host, and the CPU's live there whole.
  static HostBudget divide(uint64_t total, bool keys_live_on_host);

  uint64_t working_for(ProofKind kind) const {
    return working - (kind == ProofKind::winning ? 0 : winning_reserve);
  }

  // The most that copies of streamed keys may take. The shares are then of what they leave.
  static uint64_t most_for_copies(uint64_t total);
};

// The room for keys on one device. WinningPoSt's keys have a pool apart, so nothing else can evict
// them. The keys of a pool share one workspace.
struct KeyPools {
  static constexpr size_t kCount = 2;

  std::array<Footprint, kCount> capacities;

  static std::vector<KeyPools> of(const std::vector<DeviceInfo>& devices,
                                  const EngineSettings& settings);
  static size_t pool_of(ProofKind kind) { return kind == ProofKind::winning ? 0 : 1; }

  const Footprint& capacity_for(ProofKind kind) const { return capacities[pool_of(kind)]; }

  // For a key that does not fit. It says which memory is short.
  Error explain_misfit(const CircuitId& id, const Footprint& need) const;

  // What a key may take of an empty pool.
  Room room_for(ProofKind kind, const EngineSettings& settings) const;
};

// Of two keys in one pool.
inline Footprint operator+(const Footprint& x, const Footprint& y) {
  return {x.device_bytes + y.device_bytes, std::max(x.workspace_bytes, y.workspace_bytes),
          x.host_bytes + y.host_bytes, x.copy_bytes + y.copy_bytes};
}

inline bool fits(const Footprint& need, const Footprint& room) {
  return need.on_device() <= room.device_bytes && need.host_bytes <= room.host_bytes;
}

}  // namespace grotto

#pragma once

#include "engine/job.h"
#include "engine/settings.h"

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
};

// The room for keys on one device. WinningPoSt's keys have a pool apart, so nothing else can evict
// them.
struct KeyPools {
  static constexpr size_t kCount = 2;

  std::array<Footprint, kCount> capacities;

  static KeyPools of(const DeviceInfo& device, const EngineSettings& settings, uint64_t host_bytes);
  static size_t pool_of(ProofKind kind) { return kind == ProofKind::winning ? 0 : 1; }
};

inline Footprint operator+(const Footprint& x, const Footprint& y) {
  return {x.device_bytes + y.device_bytes, x.host_bytes + y.host_bytes};
}

inline bool fits(const Footprint& need, const Footprint& room) {
  return need.device_bytes <= room.device_bytes && need.host_bytes <= room.host_bytes;
}

}  // namespace grotto

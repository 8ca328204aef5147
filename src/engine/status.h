#pragma once

#include "engine/observer.h"
#include "engine/settings.h"

namespace grotto {

enum class PartitionState : uint8_t {
  pending,
  synthesizing,
  ready,
  on_device,
  summed,  // Also while its last sums are being made in a batch that another partition leads.
  verifying,
  done
};

// A snapshot of the engine.
struct EngineStatus {
  struct PartitionStatus {
    PartitionState state;
    size_t device;
    Clock::time_point dispatched;
  };

  struct JobStatus {
    JobTag tag;
    bool has_started;
    Clock::time_point arrival;
    std::vector<PartitionStatus> partitions;
  };

  struct KeyStatus {
    CircuitId circuit;
    size_t device;
    Footprint footprint;
    uint64_t copy_bytes;  // On the host, where all the devices share them.
    bool is_ready;
    size_t users;
    Clock::time_point last_used;
    KeyForm form = KeyForm::plain;
    bool is_leaving = false;
  };

  std::vector<JobStatus> jobs;  // Unanswered proofs, in the order they will be served.
  std::vector<KeyStatus> keys;
  std::vector<DeviceStatus> devices;
  std::vector<StageRecord> under_way;  // What the threads are working on. These spans have no end.
  uint64_t host_budget = 0;
  uint64_t host_reserved = 0;
  bool is_accepting = true;
  bool is_paused = false;  // It finishes the sealing jobs that it has, and takes only PoSts.

  bool has_loaded(const CircuitId& id) const {
    return std::ranges::any_of(
        keys, [&](const KeyStatus& key) { return key.circuit == id && key.is_ready; });
  }
};

}  // namespace grotto

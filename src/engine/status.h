#pragma once

#include "engine/state.h"

namespace grotto {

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
    bool is_ready;
    size_t users;
    Clock::time_point last_used;
  };

  std::vector<JobStatus> jobs;  // Unanswered proofs, in the order they will be served.
  std::vector<KeyStatus> keys;
  std::vector<DeviceStatus> devices;
  uint64_t host_budget = 0;
  uint64_t host_reserved = 0;
  bool is_accepting = true;
};

}  // namespace grotto

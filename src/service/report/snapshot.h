#pragma once

#include "engine/status.h"
#include "service/report/lotus_status.h"
#include "service/report/readiness.h"

namespace grotto {

// The daemon's state at one moment, for its three kinds of status report.
struct Snapshot {
  struct Running {
    const EngineStatus::JobStatus* job;
    size_t partition;
  };

  EngineStatus engine;
  std::vector<DeviceStatus> devices;
  EngineSettings settings;
  Clock::duration uptime;
  uint64_t peak_host_bytes;
  uint64_t dropped_log_lines;
  LotusStatus lotus;
  Readiness readiness;

  size_t count_jobs(std::optional<ProofKind> kind, bool has_started) const {
    return std::ranges::count_if(engine.jobs, [&](const auto& job) {
      return job.has_started == has_started && job.tag.kind == kind.value_or(job.tag.kind);
    });
  }

  size_t count_partitions(PartitionState state) const {
    size_t count = 0;
    for (const auto& job : engine.jobs) {
      count += std::ranges::count(job.partitions, state, &EngineStatus::PartitionStatus::state);
    }
    return count;
  }

  // The partitions on a device, most urgent first.
  std::vector<Running> running_on(size_t device) const {
    std::vector<Running> running;
    for (const auto& job : engine.jobs) {
      for (size_t k = 0; k < job.partitions.size(); ++k) {
        const auto& partition = job.partitions[k];
        if (partition.state == PartitionState::on_device && partition.device == device)
          running.push_back({&job, k});
      }
    }
    return running;
  }
};

// The memory that a key takes where it lives.
inline uint64_t key_bytes(const EngineStatus::KeyStatus& key) {
  return key.footprint.device_bytes != 0 ? key.footprint.on_device() : key.footprint.host_bytes;
}

}  // namespace grotto

#pragma once

#include <algorithm>
#include <optional>

#include "groth16/backend.h"

namespace grotto {

struct EngineSettings {
  uint64_t host_budget = 0;
  std::optional<uint64_t> device_budget;  // For all that is on each GPU. By default, the card.
  std::optional<Clock::duration> idle_timeout;  // After which an unused key is unloaded.
  Clock::duration stall_timeout = std::chrono::minutes(2);  // For a GPU to show any progress.

  size_t threads = 0;          // For parallel loops. Zero means every core.
  size_t witness_workers = 4;  // Requests decoded and partitions synthesised at once, in each lane.
  size_t lookahead = 4;        // Sealing partitions to keep ready for each device.
  size_t partitions_per_device = LoadedKey::kOverlap;
  size_t carousel_seats = 16;    // Jobs that may share one reading of a streamed key.
  size_t max_queued_jobs = 512;  // In each lane.
  size_t max_overtakes = 8;      // Of one job, by later ones whose key would otherwise be evicted.
  size_t max_attempts = 3;       // For each partition.

  bool takes_uploads = false;  // Whether requests come over gRPC.

  // A full WindowPoSt partition takes 56 MiB. The rest is for the connections' buffers.
  static constexpr uint64_t kLargestUpload = 64 * kMiB;

  // The part of the host budget that is set aside for requests that are arriving. Nothing shows a
  // request's kind until it is whole, so only standing room can keep a PoSt from waiting. Twelve
  // uploads are Curio's ten sealing requests, and a PoSt of each kind.
  uint64_t upload_quota() const {
    if (!takes_uploads) return 0;
    const uint64_t wanted = std::clamp(host_budget / 64, 12 * kLargestUpload, 4 * kGiB);
    return std::max<uint64_t>(std::min(wanted, host_budget / 8 * 3) / kLargestUpload, 1) *
           kLargestUpload;
  }

  uint64_t budget_on(const DeviceInfo& device) const {
    return std::min(device.total_bytes, device_budget.value_or(UINT64_MAX));
  }
};

}  // namespace grotto

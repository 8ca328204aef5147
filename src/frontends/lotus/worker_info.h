// How we describe ourselves to the miner's schedulers.
#pragma once

#include "engine/devices/device_status.h"
#include "engine/kind_policy.h"
#include "frontends/lotus/miner.h"

namespace grotto::lotus {

inline constexpr uint64_t kWorkerApiVersion = 0x010700;

std::string_view task_type_of(ProofKind kind);

// The result of Info. It has the miner send `max_sealing_calls` at once, and any number of PoSts,
// whatever memory they would take Lotus's own prover.
Message worker_info(Lane role, size_t max_sealing_calls, uint64_t host_budget,
                    const std::vector<DeviceStatus>& devices);

}  // namespace grotto::lotus

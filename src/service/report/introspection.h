// What the daemon tells about itself. Times are in seconds since it started.
#pragma once

#include "api/timeline.pb.h"
#include "service/prover_state.h"

namespace grotto {

v1::Timeline timeline_message(const ProverState& state);
v1::ReadinessReport readiness_message(const Readiness& readiness,
                                      std::span<const DeviceStatus> devices);
v1::LotusStatus lotus_message(const LotusStatus& status);

}  // namespace grotto

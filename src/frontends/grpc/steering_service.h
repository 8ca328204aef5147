#pragma once

#include "frontends/grpc/router.h"

namespace grotto {

// The handlers of grotto.v1.Steering. The state must outlive the router.
void add_steering_routes(Router& router, ProverState& state);

}  // namespace grotto

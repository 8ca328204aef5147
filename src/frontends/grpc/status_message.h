// The daemon's state, in the form that cuzk's operators and tools expect.
#pragma once

#include "api/proving.pb.h"
#include "service/prover_state.h"

namespace grotto {

cuzk::v1::GetStatusResponse status_message(const ProverState& state);

}  // namespace grotto

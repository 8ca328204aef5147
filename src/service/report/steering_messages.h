// The lists that `grotto jobs` and `grotto keys` show.
#pragma once

#include "api/steering.pb.h"
#include "service/prover_state.h"

namespace grotto {

v1::JobList job_list(const ProverState& state);
v1::KeyList key_list(const EngineStatus& engine);

}  // namespace grotto

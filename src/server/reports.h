// The daemon's state, in the forms that cuzk's operators and tools expect.
#pragma once

#include "api/proving.pb.h"
#include "api/timeline.pb.h"
#include "server/prover_state.h"

namespace grotto {

cuzk::v1::AwaitProofResponse outcome_message(const std::string& job_id, const Outcome& outcome);
cuzk::v1::GetStatusResponse status_message(const ProverState& state);
v1::StageSpan span_message(const StageRecord& record, Clock::time_point daemon_start);
v1::Timeline timeline_message(const ProverState& state);

// Starts with what the caller should do about it: "invalid input", "try again" and so on.
std::string describe_failure(const Error& error);

}  // namespace grotto

#pragma once

#include "api/proving.pb.h"
#include "engine/jobs/job.h"

namespace grotto {

cuzk::v1::AwaitProofResponse outcome_message(const std::string& job_id, const Outcome& outcome);

}  // namespace grotto

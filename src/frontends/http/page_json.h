// What the scripts in frontends/http/web draw. Times are in seconds since the daemon started.
#pragma once

#include <filesystem>

#include "api/timeline.pb.h"
#include "base/time.h"

namespace grotto {

struct ProverState;

// The spans, grouped by job.
std::string waterfall_json(const v1::Timeline& timeline);

// The daemon's present state, and what it has done in the latest `window`.
std::string dashboard_json(const ProverState& state, const std::filesystem::path& params_dir,
                           Clock::duration window);

}  // namespace grotto

#pragma once

#include "cli/expectation.h"
#include "cli/report.h"

namespace grotto::cli {

// Where a key would be kept on this hardware, and how long its proofs should take. Throws with
// Cause::unsupported if it does not fit.
Report describe_plan(const CircuitId& id, const KeyShape& shape, const Hardware& hardware,
                     const EngineSettings& settings);

// These two print such reports as text. Among the many, one may have an "error" for its figures.
void print_layout(const Report& plan);
void print_times(std::span<const Report> plans);

}  // namespace grotto::cli

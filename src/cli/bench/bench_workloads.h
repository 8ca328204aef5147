#pragma once

#include "cli/commands.h"

namespace grotto::cli {

// `sweep` and `mixed`.
void add_bench_workloads(Command bench, const SharedClient& client);

}  // namespace grotto::cli

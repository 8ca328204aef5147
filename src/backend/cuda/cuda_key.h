#pragma once

#include "backend/cuda/runtime/workspace.h"
#include "backend/plan/memory_plan.h"

namespace grotto::cuda {

// Loads a key on the current device, as the plan lays it out. The key, its copy and the workspace
// must outlive the result.
std::unique_ptr<LoadedKey> load_key(const ProvingKey& key, HostCopy& copy, const MemoryPlan& plan,
                                    Urgency urgency, Workspace& workspace,
                                    const Progress& progress);

}  // namespace grotto::cuda

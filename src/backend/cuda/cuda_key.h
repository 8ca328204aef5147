#pragma once

#include "backend/cuda/host_copy.h"
#include "backend/cuda/workspace.h"

namespace grotto::cuda {

// Loads a key on the current device, as the plan lays it out. The circuit and the workspace must
// outlive the result.
std::unique_ptr<LoadedKey> load_key(std::shared_ptr<const KeyFile> file, const Circuit& circuit,
                                    const MemoryPlan& plan, Urgency urgency, Workspace& workspace,
                                    HostCopies& copies, const Progress& progress);

}  // namespace grotto::cuda

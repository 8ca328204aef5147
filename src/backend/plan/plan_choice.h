#pragma once

#include "backend/plan/forecast.h"

namespace grotto::cuda {

// The quickest plan for the room, or the smallest there is if none fits. The room's device memory
// includes `shared_workspace`, which other keys are using too. `rates` is called only if the choice
// depends on them, since measuring takes a moment.
MemoryPlan choose_plan(
    const KeyShape& shape, const Tuning& tuning, const Room& room, uint64_t shared_workspace = 0,
    const std::function<Rates()>& rates = [] { return Rates(); });

}  // namespace grotto::cuda

#pragma once

#include "engine/tasks/task.h"

namespace grotto {

// Observers hear of a stage only when it ends, which tells them nothing of one that is stuck. These
// are the stages that the running tasks have begun.
std::vector<StageRecord> stages_under_way(std::span<const SharedTask> running);

}  // namespace grotto

#include "engine/tasks/stages_under_way.h"

#include "engine/kind_policy.h"

namespace grotto {
namespace {

// Housekeeping, such as unloading a key or testing a card, is no stage of any job.
std::optional<std::string_view> stage_begun_by(const Task& task) {
  if (task.is<work::Decode>()) return stage::kDecode;
  if (task.is<work::OpenFiles>()) return stage::kCompile;
  if (task.is<work::MakeWitness>()) return stage::kWitness;
  if (task.is<work::Verify>()) return stage::kVerify;
  if (task.is_sum()) return task.has_seat ? "stream-key" : stage::kRunning;
  const bool copies_for_proof =
      task.is<work::GrowCopy>() && policy_of(task.job.kind).copying == Copying::before_proving;
  if (task.is<work::Load>() || copies_for_proof) return stage::kLoadKey;
  return std::nullopt;
}

}  // namespace

std::vector<StageRecord> stages_under_way(std::span<const SharedTask> running) {
  std::vector<StageRecord> records;
  for (const SharedTask& task : running) {
    const std::optional<std::string_view> name = stage_begun_by(*task);
    if (!name) continue;
    records.push_back(
        {task->job, {*name, task->launched}, std::nullopt, task->device, name == stage::kRunning});
    if (!task->partitions.empty()) records.back().partition = task->partitions[0];
  }
  return records;
}

}  // namespace grotto

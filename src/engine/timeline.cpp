#include "engine/timeline.h"

#include <map>

namespace grotto {

std::vector<StageRecord> stages_until(Clock::time_point now, const EngineStatus& engine,
                                      std::span<const StageRecord> ended) {
  // A job's time in the queue is filed under no partition.
  std::map<std::pair<JobId, std::optional<size_t>>, Clock::time_point> last_ends;
  for (const StageRecord& record : ended) {
    if (!record.partition && record.span.stage != stage::kQueue) continue;
    Clock::time_point& last = last_ends[{record.job.id, record.partition}];
    last = std::max(last, record.span.end);
  }

  std::vector<StageRecord> stages = engine.under_way;
  for (const EngineStatus::JobStatus& job : engine.jobs) {
    const JobId id = job.tag.id;
    if (!job.has_started) stages.push_back({job.tag, {stage::kQueue, job.arrival}});
    for (size_t k = 0; job.has_started && k < job.partitions.size(); ++k) {
      const bool is_worked_on = std::ranges::any_of(engine.under_way, [&](const StageRecord& work) {
        return work.job.id == id && work.partition == k;
      });
      if (is_worked_on || job.partitions[k].state == PartitionState::done) continue;
      const Clock::time_point start =
          std::max({job.arrival, last_ends[{id, std::nullopt}], last_ends[{id, k}]});
      stages.push_back({job.tag, {stage::kWait, std::min(start, now)}, k});
    }
  }
  for (StageRecord& record : stages) record.span.end = now;
  return stages;
}

}  // namespace grotto

#include "frontends/grpc/job_registry.h"

namespace grotto {

void JobRegistry::add(const Entry& entry) {
  const std::scoped_lock lock(mutex_);
  entries_.push_back(entry);
  expire();
}

std::vector<JobRegistry::Entry> JobRegistry::find(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  expire();
  std::vector<Entry> found;
  for (const Entry& entry : entries_) {
    if (entry.id == id) found.push_back(entry);
  }
  return found;
}

void JobRegistry::expire() {
  const Clock::time_point now = Clock::now();
  size_t count = entries_.size();
  std::erase_if(entries_, [&](const Entry& entry) {
    const auto& outcome = entry.ticket.outcome;
    const bool is_crowded = count > kMostResults;
    if (!is_crowded && now - entry.added <= result_ttl_) return false;
    if (!entry.is_answered()) return false;
    if (!is_crowded && now - entry.added - outcome.get().timings.total <= result_ttl_) return false;
    --count;
    return true;
  });
}

}  // namespace grotto

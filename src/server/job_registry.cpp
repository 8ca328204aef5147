#include "server/job_registry.h"

namespace grotto {

void JobRegistry::add(const std::string& id, const Ticket& ticket) {
  const std::scoped_lock lock(mutex_);
  entries_.push_back({id, ticket, Clock::now()});
  expire();
}

std::vector<Ticket> JobRegistry::find(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  expire();
  std::vector<Ticket> tickets;
  for (const Entry& entry : entries_) {
    if (entry.id == id) tickets.push_back(entry.ticket);
  }
  return tickets;
}

void JobRegistry::expire() {
  const Clock::time_point now = Clock::now();
  size_t count = entries_.size();
  std::erase_if(entries_, [&](const Entry& entry) {
    const auto& outcome = entry.ticket.outcome;
    const bool is_crowded = count > kMostResults;
    if (!is_crowded && now - entry.added <= result_ttl_) return false;
    if (outcome.wait_for(Clock::duration()) != std::future_status::ready) return false;
    if (!is_crowded && now - entry.added - outcome.get().timings.total <= result_ttl_) return false;
    --count;
    return true;
  });
}

}  // namespace grotto

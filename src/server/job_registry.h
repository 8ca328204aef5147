#pragma once

#include <mutex>

#include "engine/job.h"

namespace grotto {

// Finds jobs by the id their callers gave them. Curio gives one id to different payloads, so an id
// only ever serves to look a job up, never to share its work.
class JobRegistry {
 public:
  static constexpr size_t kMostResults = 10'000;

  explicit JobRegistry(Clock::duration result_ttl) : result_ttl_(result_ttl) {}

  void add(const std::string& id, const Ticket& ticket);

  // The jobs with this id that are unfinished or not yet expired, oldest first.
  std::vector<Ticket> find(const std::string& id);

 private:
  struct Entry {
    std::string id;
    Ticket ticket;
    Clock::time_point added;
  };

  void expire();

  Clock::duration result_ttl_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace grotto

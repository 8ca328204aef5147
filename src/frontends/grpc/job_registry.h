#pragma once

#include <mutex>

#include "engine/jobs/job.h"
#include "frontends/grpc/audience.h"

namespace grotto {

// Finds jobs by the id their callers gave them. Curio gives one id to different payloads, so an id
// only ever serves to look a job up, never to share its work.
class JobRegistry {
 public:
  static constexpr size_t kMostResults = 10'000;

  struct Entry {
    std::string id;
    Ticket ticket;
    std::shared_ptr<Audience> audience;
    Clock::time_point added = Clock::now();

    bool is_answered() const {
      return ticket.outcome.wait_for(Clock::duration()) == std::future_status::ready;
    }
  };

  explicit JobRegistry(Clock::duration result_ttl) : result_ttl_(result_ttl) {}

  void add(const Entry& entry);

  // The jobs with this id that are unfinished or not yet expired, oldest first.
  std::vector<Entry> find(const std::string& id);

 private:
  void expire();

  Clock::duration result_ttl_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace grotto

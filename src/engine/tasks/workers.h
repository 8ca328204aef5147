#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

#include "engine/jobs/job.h"

namespace grotto {

// The engine's threads. There is one for every task that the scheduler can have running, so a task
// never waits for one. The parallel loops inside tasks share the cores, the most urgent lane first.
class Workers {
 public:
  // Zero `loop_threads` means every core.
  Workers(size_t task_threads, size_t loop_threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();  // Finishes what has been posted.

  void post(Lane lane, std::function<void()> work);

 private:
  struct Arenas;

  void serve(const std::stop_token& stop);

  std::unique_ptr<Arenas> arenas_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::pair<Lane, std::function<void()>>> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace grotto

#pragma once

#include "engine/scheduler.h"
#include "engine/task_runner.h"
#include "engine/workers.h"

namespace grotto {

// The one pipeline behind `grotto prove` and `grotto serve`:
//
//   decode → witnesses → device → assemble and verify → answer
//
// All its methods may be called from any thread.
class Engine {
 public:
  // The observers must outlive it.
  Engine(Catalog catalog, Backends backends, const EngineSettings& settings,
         std::vector<Observer*> observers);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();  // Fails the jobs that are left, and waits for their running tasks.

  // Throws at once if the queue is full (Cause::overloaded) or the engine is stopping.
  Ticket submit(Request request, Priority priority, std::string label);

  // Completes when the key is on every device that it fits.
  Ticket preload(const CircuitId& id);

  // Returns the bytes freed. Throws if a job still needs the key.
  uint64_t evict(const CircuitId& id);

  // Answers the job as cancelled, and frees its work. Returns whether that had begun.
  bool cancel(JobId id);

  // Admits nothing more, waits up to `grace` for the accepted jobs, and fails any that are left.
  // Returns whether all its work has ended; if not, destruction may wait for ever on a hung GPU.
  bool stop(Clock::duration grace);

  EngineStatus status() const;
  std::vector<DeviceStatus> devices() const;  // With their free memory, so it may be slow.

  // Set once a GPU's context is dead or no device is left, which only a new process can mend. The
  // engine then admits nothing, and finishes what it can on any other devices.
  std::optional<Error> breakdown() const;

 private:
  Ticket admit(const std::shared_ptr<Job>& job);
  void run(const Task& task);
  void keep_time(const std::stop_token& stop, Clock::duration shortest_timeout);

  // Changes the scheduler's state under the lock, then starts whatever has become possible.
  void update(const std::function<void()>& change);

  Observers observers_;
  TaskRunner runner_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Scheduler scheduler_;
  JobId last_id_ = 0;
  bool is_accepting_ = true;

  Workers workers_;
  std::jthread timekeeper_;
};

}  // namespace grotto

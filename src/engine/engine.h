#pragma once

#include "engine/keys/catalog.h"
#include "engine/keys/circuit_fit.h"
#include "engine/status.h"
#include "engine/tasks/workers.h"

namespace grotto {

class Scheduler;
class TaskRunner;
struct Task;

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

  // Throws at once if the queue is full (Cause::overloaded) or the engine is stopping, or
  // if it is paused and the job is new sealing work.
  Ticket submit(Submission submission);

  // Room in the queue for a request that is still arriving. Throws as `submit` does if it has none.
  Reservation reserve_request(ProofKind kind, uint64_t bytes) {
    return ledger_.reserve_queue(policy_of(kind).lane, bytes);
  }

  uint64_t queue_limit(Lane lane) const { return ledger_.queue_limit(lane); }  // In bytes.

  // Completes when the key is on every device that it fits.
  Ticket preload(const CircuitId& id, OnAnswer on_answer = {});

  // Frees the key on every device, and its copy on the host. Returns the bytes freed. Throws if a
  // job still needs the key.
  uint64_t evict(const CircuitId& id);

  // Answers the job as cancelled, and frees its work. Returns whether that had begun.
  bool cancel(JobId id, Cancellation why = Cancellation::by_caller);

  // The same for a job that may have ended meanwhile. Returns whether it had not.
  bool cancel_for_operator(JobId id);

  // A paused engine finishes its jobs and takes only PoSts. A paused device is given work only if
  // no other can do it, and the engine is paused while all its devices are. Returns whether
  // anything changed.
  bool set_paused(std::optional<size_t> device, bool is_paused);

  // Opens the key and compiles the circuit on the calling thread. Throws what a job would if the
  // file is unfit. Only the witness's size is kept, so that the first job can find its memory while
  // the circuit compiles again.
  CircuitFit examine(const CircuitId& id);

  // From the start of a drain only WinningPoSts are admitted, and its end fails all other jobs.
  void begin_drain();
  void end_drain();
  bool has_jobs() const;

  // Admits nothing more, waits up to `grace` for the accepted jobs, and fails any that are left.
  // Returns whether all its work has ended; if not, destruction may wait for ever on a hung GPU.
  bool stop(Clock::duration grace);

  // Returns once the observers have heard of all that the status shows, unless they are stuck.
  EngineStatus status() const;
  std::vector<DeviceStatus> devices() const;  // With their free memory, so it may be slow.

  // Set once a GPU's context is dead or no device is left, which only a new process can mend. The
  // engine then admits nothing, and finishes what it can on any other devices.
  std::optional<Error> breakdown() const;

 private:
  bool is_idle() const;
  void run(std::shared_ptr<Task> task);
  void keep_time(const std::stop_token& stop);
  void scout_derived_keys(const std::stop_token& stop);

  // Gives the scheduler an event under the lock, then carries out the effects outside it.
  void update(const std::function<void(Clock::time_point now)>& change);

  HostLedger ledger_;
  Observers observers_;
  std::unique_ptr<TaskRunner> runner_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::unique_ptr<Scheduler> scheduler_;
  size_t threads_with_effects_ = 0;
  bool is_scout_at_work_ = false;

  Workers workers_;
  std::jthread timekeeper_;
  std::jthread scout_;
};

}  // namespace grotto

#include "engine/engine.h"

namespace grotto {
namespace {

constexpr auto kTimeToWindDown = std::chrono::seconds(1);

}  // namespace

Engine::Engine(Catalog catalog, Backends backends, const EngineSettings& settings,
               std::vector<Observer*> observers)
    : observers_(std::move(observers)),
      runner_(std::move(catalog), std::move(backends), settings, observers_),
      scheduler_(settings, runner_.devices(), runner_.pools(), observers_),
      workers_(scheduler_.most_running_tasks(), settings.threads) {
  update([] {});  // Starts the devices' checks.
  const Clock::duration shortest =
      std::min(settings.stall_timeout, settings.idle_timeout.value_or(Clock::duration::max()));
  timekeeper_ =
      std::jthread([this, shortest](const std::stop_token& stop) { keep_time(stop, shortest); });
}

Engine::~Engine() { stop({}); }

Ticket Engine::submit(Request request, Priority priority, std::string label) {
  const auto job = std::make_shared<Job>();
  job->tag = {.label = std::move(label), .kind = request.kind};
  job->priority = priority;
  job->request = std::move(request);
  return admit(job);
}

Ticket Engine::preload(const CircuitId& id) {
  const auto job = std::make_shared<Job>();
  job->tag = {.label = "preload " + id.name(), .kind = id.kind};
  job->priority = default_priority(id.kind);
  job->preload = id;
  return admit(job);
}

Ticket Engine::admit(const std::shared_ptr<Job>& job) {
  Ticket ticket{.outcome = job->outcome.get_future()};
  update([&] {
    if (!is_accepting_) throw Error(Cause::system, "the daemon is shutting down");
    ticket.id = job->tag.id = ++last_id_;
    ticket.jobs_ahead = scheduler_.admit(job);
  });
  return ticket;
}

uint64_t Engine::evict(const CircuitId& id) {
  std::vector<Task> tasks;
  update([&] { tasks = scheduler_.evict(id); });
  uint64_t freed = 0;
  for (const Task& task : tasks) {
    const Footprint& footprint = task.key->footprint;
    freed += footprint.on_device() + footprint.host_bytes;
    run(task);
  }
  return freed;
}

bool Engine::cancel(JobId id) {
  bool had_started = false;
  update([&] { had_started = scheduler_.cancel(id); });
  return had_started;
}

bool Engine::stop(Clock::duration grace) {
  std::unique_lock lock(mutex_);
  is_accepting_ = false;
  changed_.wait_for(lock, grace, [&] { return !scheduler_.has_jobs(); });
  lock.unlock();
  update([&] {
    scheduler_.fail_all(Error(Cause::system, "the daemon shut down before the proof was done"));
  });
  lock.lock();
  return changed_.wait_for(lock, kTimeToWindDown, [&] { return !scheduler_.has_work(); });
}

EngineStatus Engine::status() const {
  const std::scoped_lock lock(mutex_);
  EngineStatus status = scheduler_.status();
  status.is_accepting = is_accepting_ && !scheduler_.breakdown();
  return status;
}

std::vector<DeviceStatus> Engine::devices() const {
  std::vector<DeviceStatus> devices = status().devices;
  for (size_t i = 0; i < devices.size(); ++i) {
    // The driver may never answer for a card that hangs.
    if (devices[i].service != Service::stalled && devices[i].service != Service::out)
      devices[i].free_bytes = runner_.free_bytes(i);
  }
  return devices;
}

std::optional<Error> Engine::breakdown() const {
  const std::scoped_lock lock(mutex_);
  return scheduler_.breakdown();
}

// The scheduler acts only on events, and time passing is none.
void Engine::keep_time(const std::stop_token& stop, Clock::duration shortest_timeout) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  const Clock::duration period =
      std::clamp(shortest_timeout / 4, from_seconds(0.01), from_seconds(1));
  while (!std::condition_variable_any().wait_for(lock, stop, period,
                                                 [&] { return stop.stop_requested(); }))
    update([] {});
}

void Engine::run(const Task& task) {
  const TaskResult result = runner_.run(task);
  update([&] { scheduler_.complete(task, result); });
}

void Engine::update(const std::function<void()>& change) {
  // Freed after the lock is, since that can take a while.
  std::vector<std::shared_ptr<Job>> retired;
  const std::scoped_lock lock(mutex_);
  change();
  // A job that leaves frees memory for the next, and scheduling can itself end a job.
  for (bool is_first = true;; is_first = false) {
    const auto over = scheduler_.take_retired();
    if (over.empty() && !is_first) break;
    retired.insert(retired.end(), over.begin(), over.end());
    for (const Task& task : scheduler_.next_tasks())
      workers_.post(task.lane, [this, task] { run(task); });
  }
  changed_.notify_all();
}

}  // namespace grotto

#include "engine/engine.h"

#include "engine/keys/derived_key_scout.h"
#include "engine/scheduler.h"
#include "engine/tasks/task_runner.h"

namespace grotto {
namespace {

constexpr auto kTimeToWindDown = std::chrono::seconds(1);

// The scheduler has no clock of its own, so it is woken this often to notice timeouts.
constexpr auto kTick = std::chrono::milliseconds(100);

constexpr auto kTimeBetweenScoutings = std::chrono::milliseconds(500);

// Returns false if it was stopped first.
bool sleep_unless_stopped(Clock::duration time, const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  return !std::condition_variable_any().wait_for(lock, stop, time,
                                                 [&] { return stop.stop_requested(); });
}

Error cut_short() { return {Cause::host, "the daemon shut down before the proof was done"}; }

}  // namespace

Engine::Engine(Catalog catalog, Backends backends, const EngineSettings& settings,
               std::vector<Observer*> observers)
    : ledger_(settings.host_budget, /*keys_live_on_host=*/!backends.at(0)->info().is_gpu(),
              settings.upload_quota()),
      observers_(std::move(observers)),
      runner_(std::make_unique<TaskRunner>(std::move(catalog), std::move(backends), settings,
                                           ledger_, observers_)),
      scheduler_(std::make_unique<Scheduler>(settings, runner_->devices(), ledger_)),
      workers_(scheduler_->most_running_tasks(), settings.threads),
      timekeeper_([this](const std::stop_token& stop) { keep_time(stop); }),
      scout_([this](const std::stop_token& stop) { scout_derived_keys(stop); }) {}

Engine::~Engine() {
  stop({});
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_idle(); });
}

Ticket Engine::submit(Submission submission) {
  Ticket ticket;
  update([&](Clock::time_point now) { ticket = scheduler_->submit(submission, now); });
  return ticket;
}

Ticket Engine::preload(const CircuitId& id, OnAnswer on_answer) {
  Ticket ticket;
  update(
      [&](Clock::time_point now) { ticket = scheduler_->preload(id, std::move(on_answer), now); });
  return ticket;
}

CircuitFit Engine::examine(const CircuitId& id) {
  CircuitFit fit = runner_->examine(id);
  const std::scoped_lock lock(mutex_);
  if (!fit.misfit()) scheduler_->note_witness_size(id, fit.witness_bytes);
  return fit;
}

uint64_t Engine::evict(const CircuitId& id) {
  uint64_t freed = 0;
  update([&](Clock::time_point /*now*/) { freed = scheduler_->evict(id); });
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !scheduler_->is_evicting(id); });
  return freed;
}

bool Engine::cancel(JobId id, Cancellation why) {
  bool had_started = false;
  update([&](Clock::time_point now) { had_started = scheduler_->cancel(id, why, now); });
  return had_started;
}

bool Engine::cancel_for_operator(JobId id) {
  bool was_unanswered = false;
  update([&](Clock::time_point now) {
    was_unanswered = scheduler_->has_job(id);
    scheduler_->cancel(id, Cancellation::by_operator, now);
  });
  return was_unanswered;
}

bool Engine::set_paused(std::optional<size_t> device, bool is_paused) {
  bool has_changed = false;
  update(
      [&](Clock::time_point /*now*/) { has_changed = scheduler_->set_paused(device, is_paused); });
  return has_changed;
}

void Engine::begin_drain() {
  const std::scoped_lock lock(mutex_);
  scheduler_->enter(Scheduler::Phase::draining);
}

void Engine::end_drain() {
  update([&](Clock::time_point now) { scheduler_->end_drain(cut_short(), now); });
}

bool Engine::has_jobs() const {
  const std::scoped_lock lock(mutex_);
  return scheduler_->has_jobs();
}

bool Engine::stop(Clock::duration grace) {
  std::unique_lock lock(mutex_);
  scheduler_->enter(Scheduler::Phase::closed);
  changed_.wait_for(lock, grace, [&] { return !scheduler_->has_jobs(); });
  lock.unlock();
  update([&](Clock::time_point now) { scheduler_->shut_down(cut_short(), now); });
  lock.lock();
  return changed_.wait_for(lock, kTimeToWindDown, [&] { return is_idle(); });
}

bool Engine::is_idle() const {
  return !scheduler_->has_work() && threads_with_effects_ == 0 && !is_scout_at_work_;
}

EngineStatus Engine::status() const {
  std::unique_lock lock(mutex_);
  EngineStatus status = scheduler_->status();
  lock.unlock();
  observers_.catch_up();
  return status;
}

std::vector<DeviceStatus> Engine::devices() const {
  std::vector<DeviceStatus> devices = status().devices;
  for (size_t i = 0; i < devices.size(); ++i) {
    // The driver may never answer for a card that hangs.
    if (devices[i].service != Service::stalled && devices[i].service != Service::out)
      devices[i].free_bytes = runner_->free_bytes(i);
  }
  return devices;
}

std::optional<Error> Engine::breakdown() const {
  const std::scoped_lock lock(mutex_);
  return scheduler_->breakdown();
}

void Engine::keep_time(const std::stop_token& stop) {
  do {
    update([](Clock::time_point /*now*/) {});
  } while (sleep_unless_stopped(kTick, stop));
}

void Engine::scout_derived_keys(const std::stop_token& stop) {
  DerivedKeyScout scout(*runner_, observers_);
  const auto is_stopping = [&] {
    const std::scoped_lock lock(mutex_);
    return !scheduler_->is_open();
  };
  while (sleep_unless_stopped(kTimeBetweenScoutings, stop)) {
    std::unique_lock lock(mutex_);
    if (!scheduler_->is_open()) return;
    const std::vector<KeyShelf::InUse> keys = scheduler_->take_derivable_keys();
    is_scout_at_work_ = true;
    lock.unlock();
    for (const KeyShelf::InUse& key : keys) {
      try {
        if (scout.finds_better_form(key, Clock::now(), is_stopping))
          update([&](Clock::time_point /*now*/) { scheduler_->note_better_form(key); });
      } catch (const std::exception& error) {
        observers_.tell(news_of(
            &Observer::warned,
            fmt::format("cannot look for a derived {} key: {}", key.id.name(), error.what())));
      }
    }
    update([&](Clock::time_point /*now*/) { is_scout_at_work_ = false; });
  }
}

void Engine::run(SharedTask task) {
  runner_->run(*task);
  update([&](Clock::time_point now) {
    scheduler_->complete(task, now);
    task.reset();  // So that the task's memory is freed with the garbage, outside the lock.
  });
}

void Engine::update(const std::function<void(Clock::time_point now)>& change) {
  std::unique_lock lock(mutex_);
  change(Clock::now());
  ++threads_with_effects_;
  // Freeing garbage returns memory to the ledger, which may let another job start. So ask again.
  for (bool has_freed = true; has_freed;) {
    Effects effects = scheduler_->advance(Clock::now());
    for (News& news : effects.news) observers_.tell(std::move(news));
    for (SharedTask& task : effects.tasks) {
      const Lane lane = task->lane;
      workers_.post(lane, [this, task = std::move(task)]() mutable { run(std::move(task)); });
    }
    has_freed = !effects.garbage.empty();

    lock.unlock();
    effects.garbage.clear();
    // A caller who has its answer expects to find the job in the log and the metrics.
    if (!effects.answers.empty()) observers_.catch_up();
    for (Answer& answer : effects.answers) answer.deliver();
    effects.answers.clear();
    lock.lock();
  }
  --threads_with_effects_;
  changed_.notify_all();
}

}  // namespace grotto

#include "engine/scheduler.h"

#include "engine/tasks/stages_under_way.h"

namespace grotto {

Scheduler::Scheduler(const EngineSettings& settings, const std::vector<DeviceInfo>& devices,
                     HostLedger& ledger)
    : settings_(settings),
      ledger_(ledger),
      health_(devices, settings.stall_timeout, outbox_),
      keys_(settings_, KeyPools::of(devices, settings), health_, shelf_, ledger, outbox_) {}

Ticket Scheduler::submit(Submission& submission, Clock::time_point now) {
  const ProofKind kind = submission.request.kind;
  check_admission(kind, policy_of(kind).is_admitted_in_drain);
  // Holding the job instead would fill Curio's MaxPending, and so keep its PoSts from being sent.
  if (is_paused() && policy_of(kind).lane == Lane::sealing && !submission.was_accepted)
    throw Error(Cause::host,
                "the daemon is paused, and takes no sealing jobs until `grotto resume`");
  const uint64_t size = submission.request.payload_size();
  Reservation& memory = submission.memory;
  memory.merge(ledger_.reserve_queue(policy_of(kind).lane, left_after(size, memory.bytes())));
  memory.shrink_to(size);
  return jobs_.add(std::move(submission), now);
}

Ticket Scheduler::preload(const CircuitId& id, OnAnswer on_answer, Clock::time_point now) {
  check_admission(id.kind, /*is_admitted_in_drain=*/false);
  return jobs_.add_preload(id, std::move(on_answer), now);
}

void Scheduler::check_admission(ProofKind kind, bool is_admitted_in_drain) const {
  if (phase_ > (is_admitted_in_drain ? Phase::draining : Phase::open))
    throw Error(Cause::host, "the daemon is shutting down");
  if (breakdown()) throw Error(*breakdown());
  jobs_.check_room(policy_of(kind).lane);
}

bool Scheduler::cancel(JobId id, Cancellation why, Clock::time_point now) {
  const Job* job = jobs_.find(id);
  const bool had_started = job != nullptr && job->stage() == Job::Stage::started;
  jobs_.answer(id,
               {.status = Outcome::Status::cancelled,
                .has_timed_out = why == Cancellation::by_deadline,
                .is_cancelled_by_operator = why == Cancellation::by_operator},
               now);
  return had_started;
}

bool Scheduler::set_paused(std::optional<size_t> device, bool is_paused) {
  if (device) return health_.set_paused(*device, is_paused);
  return std::exchange(is_paused_whole_, is_paused) != is_paused;
}

void Scheduler::end_drain(const Error& error, Clock::time_point now) {
  for (const SharedJob& job : jobs_.in_order()) {
    if (job->is_preload() || !job->policy().is_admitted_in_drain) results(now).fail(*job, error);
  }
}

void Scheduler::shut_down(const Error& error, Clock::time_point now) {
  enter(Phase::shut_down);
  for (const SharedJob& job : jobs_.in_order()) results(now).fail(*job, error);
}

uint64_t Scheduler::evict(const CircuitId& id) {
  for (const SharedJob& job : jobs_.in_order()) {
    if (job->circuit() == id)
      throw Error(Cause::overloaded, "a job still needs the {} key", id.name());
  }
  return keys_.evict(id);
}

bool Scheduler::is_evicting(const CircuitId& id) const {
  return std::ranges::any_of(running_, [&](const SharedTask& task) {
    const bool is_leaving = task->is<work::Unload, work::ShrinkCopy>() ||
                            (task->is<work::GrowCopy>() && task->must_stop);
    return task->circuit == id && is_leaving && !task->is_given_up;
  });
}

void Scheduler::note_better_form(const KeyShelf::InUse& key) {
  if (shelf_.is_open_as(key.id, *key.source)) shelf_.mark_outdated(key.id, jobs_.last_id());
}

void Scheduler::complete(const SharedTask& task, Clock::time_point now) {
  std::erase(running_, task);
  outbox_.discard(task);
  shelf_.task_ended(*task);
  if (task->key) keys_.on(task->device.value()).task_ended(*task, now);
  if (task->device) health_.task_ended(*task, now);
  if (!task->is_given_up) results(now).take(*task);
}

Effects Scheduler::advance(Clock::time_point now) {
  give_up_stalled_work(now);
  if (!health_.is_any_left()) {
    for (const SharedJob& job : jobs_.in_order()) results(now).fail(*job, *breakdown());
  }
  if (!has_halted()) start_work(now);

  Effects effects = outbox_.take_effects();
  for (const SharedTask& task : effects.tasks) task->launched = now;
  std::ranges::copy(effects.tasks, std::back_inserter(running_));
  for (const SharedTask& task : running_) task->must_stop = must_stop(*task);
  return effects;
}

// Decided anew after every event, so a task goes on if the reason passes before it has noticed.
bool Scheduler::must_stop(const Task& task) const {
  if (has_halted()) return true;
  if (task.is_sum()) return jobs_.find(task.job.id) == nullptr || dispatcher_.must_give_way(task);
  if (task.is<work::GrowCopy>() && !shelf_.wants_growth(*task.circuit)) return true;
  return task.is<work::Load, work::GrowCopy>() && !keys_.on(*task.device).keeps_key_of(task);
}

void Scheduler::start_work(Clock::time_point now) {
  reopen_outdated_keys(now);
  for (const SharedJob& job : jobs_.in_order()) review_prospects(*job, now);
  jobs_.draw_together(
      [&](const CircuitId& x, const CircuitId& y) { return keys_.must_take_turns(x, y); });
  const HostWork host = start_host_work(now);
  // Answering a preload withdraws its demand, which may free room for the next key.
  do {
    arrange_keys(host, now);
  } while (answer_finished_preloads(now));
  dispatcher_.dispatch(jobs_.started(), host.post_awaiting_copies() != nullptr, now);
  health_.start_due_tests(now);
}

void Scheduler::give_up_stalled_work(Clock::time_point now) {
  for (size_t device = 0; device < health_.device_count(); ++device) {
    const std::optional<Error> stall =
        health_.watch_for_stall(device, keys_.on(device).tasks(), now);
    if (!stall) continue;
    for (const SharedTask& task : running_) {
      if (task->device == device && !std::exchange(task->is_given_up, true))
        results(now).take_failure(*task, *stall);
    }
  }
}

// A key with a better form on disk is reopened once the jobs that were queued at its discovery have
// ended. Later jobs are not waited for, since a busy daemon always has some.
void Scheduler::reopen_outdated_keys(Clock::time_point now) {
  for (const auto& [id, last_job] : shelf_.outdated_keys()) {
    bool is_wanted = false;
    bool must_wait = false;
    for (const SharedJob& job : jobs_.started()) {
      is_wanted |= job->circuit() == id;
      must_wait |= job->circuit() == id && job->tag().id <= last_job;
    }
    if (must_wait) continue;
    // Preload the new form if the old one was loaded, so that the next job does not wait for it.
    if (!is_wanted && keys_.is_on_a_device(id)) jobs_.add_preload(id, {}, now);
    shelf_.close(id);
  }
}

// Has the job's key opened. If the job has no usable device, it may return to those that it failed
// on, and it fails if no device can ever take it.
void Scheduler::review_prospects(Job& job, Clock::time_point now) {
  if (!job.circuit()) return;
  const CircuitId& id = *job.circuit();
  shelf_.open_if_closed(id, job.tag());
  if (shelf_.facts(id) == nullptr || !keys_.usable_devices(id, job.avoided_devices()).empty())
    return;
  job.stop_avoiding();

  std::optional<size_t> best;
  for (size_t device = 0; device < health_.device_count(); ++device) {
    if (!keys_.on(device).misfit(id) &&
        (!best || health_.status(device).service < health_.status(*best).service))
      best = device;
  }
  if (!best) return results(now).fail(job, keys_.on(0).misfit(id).value());

  const DeviceStatus& status = health_.status(*best);
  if (status.service == Service::out) {
    results(now).fail(
        job, Error(Cause::device, "its key fits no other device, and {}", status.describe()));
  } else if (status.service == Service::crowded) {
    results(now).note_wait_for_memory(job, *best, Error(Cause::device_full, "{}", status.reason));
  }
}

HostWork Scheduler::start_host_work(Clock::time_point now) {
  HostWork host(settings_, shelf_, keys_, ledger_, outbox_, running_);
  for (const SharedJob& job : jobs_.in_order()) {
    try {
      host.advance(*job, now);
    } catch (const Error& never_fits) {
      results(now).fail(*job, never_fits);
    }
  }
  return host;
}

// A job that has not started has no claim on a device, since it could evict the key of the jobs
// whose memory it is waiting for. The exception is a WindowPoSt that waits only for copies.
void Scheduler::arrange_keys(const HostWork& host, Clock::time_point now) {
  std::vector<SharedJob> claimants = jobs_.in_order();
  std::erase_if(claimants, [&](const SharedJob& job) {
    if (job.get() != host.post_awaiting_copies()) return job->stage() != Job::Stage::started;
    return !job->circuit() || shelf_.facts(*job->circuit()) == nullptr;
  });
  std::vector<Demand> demands;
  demands.reserve(claimants.size());
  for (const SharedJob& job : claimants) {
    demands.push_back({job->tag(), *job->circuit(),
                       job->is_preload() ? health_.device_count() : job->partitions_left(),
                       job->avoided_devices(), job->is_preload()});
  }
  keys_.arrange(demands, /*may_grow_idle_copies=*/!host.claims_all_copies(), now);
  for (const SharedJob& job : claimants) {
    for (size_t device = 0; device < health_.device_count(); ++device)
      job->note_load(keys_.on(device).load_of(*job->circuit()));
  }
}

bool Scheduler::answer_finished_preloads(Clock::time_point now) {
  bool has_answered = false;
  for (const SharedJob& job : jobs_.started()) {
    if (!job->is_preload()) continue;
    const std::vector<size_t> usable =
        keys_.usable_devices(*job->circuit(), job->avoided_devices());
    const auto has_key = [&](size_t device) { return keys_.on(device).is_ready(*job->circuit()); };
    if (usable.empty() || !std::ranges::all_of(usable, has_key)) continue;
    jobs_.answer(job->tag().id, {}, now);
    has_answered = true;
  }
  return has_answered;
}

size_t Scheduler::most_running_tasks() const {
  // A lane has its witness workers, a verifier, and a key being opened or a copy being shrunk. On
  // each device it has its sums and a key on the move. Each device may also be taking its test,
  // filling a copy, and carrying a full carousel.
  const size_t devices = health_.device_count();
  return (2 + settings_.carousel_seats) * devices +
         kLanes.size() *
             (settings_.witness_workers + 2 + devices * (settings_.partitions_per_device + 1));
}

EngineStatus Scheduler::status() const {
  EngineStatus status{.jobs = jobs_.status(),
                      .keys = keys_.status(),
                      .host_budget = ledger_.budget(),
                      .host_reserved = ledger_.reserved(),
                      .is_accepting = is_open() && !breakdown(),
                      .is_paused = is_paused()};
  for (size_t device = 0; device < health_.device_count(); ++device)
    status.devices.push_back(health_.status(device));
  status.under_way = stages_under_way(running_);
  return status;
}

}  // namespace grotto

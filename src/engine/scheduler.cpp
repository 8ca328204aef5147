// Jobs coming and going.
#include "engine/scheduler.h"

namespace grotto {
namespace {

bool outranks(const Job& x, const Job& y) {
  return std::tuple(x.lane(), x.priority, y.tag.id) > std::tuple(y.lane(), y.priority, x.tag.id);
}

}  // namespace

Scheduler::Scheduler(const EngineSettings& settings, const std::vector<DeviceInfo>& devices,
                     const std::vector<KeyPools>& pools, const Observers& observers)
    : settings_(settings),
      observers_(observers),
      keys_live_on_host_(!devices.at(0).is_gpu()),
      devices_(devices.size()) {
  for (size_t i = 0; i < devices.size(); ++i) {
    devices_[i].index = i;
    devices_[i].status = {devices[i], devices[i].is_gpu() ? Service::checking : Service::serving};
    devices_[i].pools = pools[i];
  }
}

size_t Scheduler::admit(JobPtr job) {
  if (breakdown_) throw Error(*breakdown_);
  size_t count = 0;
  uint64_t bytes = job->queue_bytes = job->request.payload_size();
  for (const JobPtr& other : jobs_) {
    if (other->lane() != job->lane()) continue;
    count += static_cast<size_t>(other->state != Job::State::answered);
    bytes += other->queue_bytes;
  }
  if (count >= settings_.max_queued_jobs) {
    throw Error(Cause::overloaded, "the queue is full: it holds its limit of {} jobs of this kind",
                count);
  }
  if (const uint64_t share = host_shares().queue[job->lane()]; bytes > share) {
    throw Error(Cause::overloaded,
                "the queue is full: the memory budget allows {} for requests of this kind, and "
                "this would make it {}",
                format_size(share), format_size(bytes));
  }

  const auto place =
      std::ranges::find_if(jobs_, [&](const JobPtr& other) { return outranks(*job, *other); });
  const size_t ahead = std::distance(jobs_.begin(), place);
  jobs_.insert(place, std::move(job));
  return ahead;
}

bool Scheduler::cancel(JobId id) {
  for (const JobPtr& job : jobs_) {
    if (job->tag.id != id) continue;
    const bool had_started = job->state == Job::State::started;
    answer(*job, {.status = Outcome::Status::cancelled});
    return had_started;
  }
  return false;
}

void Scheduler::fail_all(const Error& error) {
  is_stopping_ = true;
  for (const JobPtr& job : jobs_) fail(*job, error);
  for (Device& device : devices_) {
    for (KeySlot& slot : device.keys) slot.is_abandoned = true;
  }
}

std::vector<Task> Scheduler::evict(const CircuitId& id) {
  for (const JobPtr& job : jobs_) {
    // An answered job may still be preparing, so its circuit cannot be read.
    const bool is_waiting = job->state == Job::State::prepared || job->state == Job::State::started;
    if (is_waiting && job->circuit->id == id)
      throw Error(Cause::overloaded, "a job still needs the {} key", id.name());
  }
  std::vector<Task> tasks;
  for (Device& device : devices_) {
    for (KeySlot& slot : device.keys) {
      if (slot.circuit->id != id || slot.state == KeySlot::State::unloading) continue;
      if (slot.users > 0 || slot.state == KeySlot::State::loading) {
        throw Error(Cause::overloaded, "the {} key is in use", id.name());
      }
      tasks.push_back({.kind = Task::Kind::unload,
                       .lane = lane_of(id.kind),
                       .device = device.index,
                       .key = &slot});
    }
  }
  for (Task& task : tasks) {
    task.key->state = KeySlot::State::unloading;
    begin_on_device(task);
  }
  return tasks;
}

std::vector<std::shared_ptr<Job>> Scheduler::take_retired() {
  std::vector<JobPtr> retired;
  std::erase_if(jobs_, [&](const JobPtr& job) {
    const bool is_over = job->state == Job::State::answered && job->running_tasks == 0;
    if (is_over) retired.push_back(job);
    return is_over;
  });
  return retired;
}

bool Scheduler::has_work() const {
  return has_jobs() ||
         std::ranges::any_of(devices_, [](const Device& device) { return !device.tasks.empty(); });
}

size_t Scheduler::most_running_tasks() const {
  // In each lane: the witness workers, a verifier, and for each device its partitions and a key.
  // Each device may also be taking its test.
  return devices_.size() + kLaneCount * (settings_.witness_workers + 1 +
                                         devices_.size() * (settings_.partitions_per_device + 1));
}

EngineStatus Scheduler::status() const {
  EngineStatus status{.host_budget = settings_.host_budget, .host_reserved = host_bytes()};
  for (const JobPtr& job : jobs_) {
    if (job->state == Job::State::answered || job->preload) continue;
    EngineStatus::JobStatus entry{job->tag, job->state == Job::State::started, job->arrival, {}};
    for (const PartitionWork& work : job->partitions)
      entry.partitions.push_back({work.state, work.quotient_source.device, work.dispatched});
    status.jobs.push_back(std::move(entry));
  }
  for (const Device& device : devices_) {
    status.devices.push_back(device.status);
    for (const KeySlot& slot : device.keys) {
      status.keys.push_back({slot.circuit->id, device.index, slot.footprint,
                             slot.state == KeySlot::State::ready, slot.users, slot.last_used});
    }
  }
  return status;
}

void Scheduler::answer(Job& job, Outcome outcome) {
  if (job.state == Job::State::answered) return;
  if (job.state >= Job::State::prepared && job.statement)
    outcome.warnings = job.statement->warnings;
  job.state = Job::State::answered;
  outcome.timings = job.timings;
  outcome.timings.total = Clock::now() - job.arrival;
  if (!job.preload) observers_.tell(&Observer::job_ended, job.tag, outcome);
  job.outcome.set_value(std::move(outcome));
}

void Scheduler::fail(Job& job, const Error& error) {
  answer(job, {.status = Outcome::Status::failed, .error = error});
}

HostBudget Scheduler::host_shares() const {
  return HostBudget::divide(settings_.host_budget - copy_bytes(), keys_live_on_host_);
}

uint64_t Scheduler::host_bytes() const {
  uint64_t bytes = working_bytes() + copy_bytes();
  for (const JobPtr& job : jobs_) bytes += job->queue_bytes;
  for (const Device& device : devices_) {
    for (const KeySlot& slot : device.keys) bytes += slot.footprint.host_bytes;
  }
  return bytes;
}

uint64_t Scheduler::working_bytes() const {
  uint64_t bytes = 0;
  for (const JobPtr& job : jobs_) bytes += job->working_bytes;
  for (const CompiledCircuit* compiled : circuits_) bytes += compiled->size_in_bytes;
  return bytes;
}

}  // namespace grotto

#include "engine/dispatcher.h"

namespace grotto {

void Dispatcher::dispatch(std::span<const SharedJob> jobs, Clock::time_point now) const {
  for (const SharedJob& job : jobs) {
    // Any partition may turn out to be damaged, and then none should have been proved.
    if (job->has_all_witnesses()) dispatch_job(*job, jobs, now);
  }
  ask_sums_to_give_way();
}

void Dispatcher::dispatch_job(Job& job, std::span<const SharedJob> jobs,
                              Clock::time_point now) const {
  for (size_t k = 0; k < job.partitions().size(); ++k) {
    const PartitionWork& work = job.partitions()[k];
    if (work.is_waiting_for(Half::witness_sums)) {
      const auto device = choose_device(job, std::nullopt);
      if (!device) return;
      launch(Half::witness_sums, gather_batch(job, k, *device, jobs), *device, now);
    }
    if (work.is_waiting_for(Half::quotient)) {
      if (const auto device = choose_device(job, work.preferred_device()))
        launch(Half::quotient, {{&job, k}}, *device, now);
    }
  }
}

// The preferred device is waited for if it still has the key. Otherwise the idlest is taken.
std::optional<size_t> Dispatcher::choose_device(const Job& job,
                                                std::optional<size_t> preferred) const {
  const auto has_key = [&](size_t device) {
    return keys_.on(device).usable(*job.circuit()) && !job.avoided_devices().contains(device);
  };
  const auto load_of = [&](size_t device) {
    return outbox_.count_running(
        [&](const Task& task) { return task.is_sum() && task.device == device; });
  };
  const auto is_free = [&](size_t device) {
    return health_.is_serving(device) && has_room_for(job.policy().lane, device);
  };
  if (preferred && has_key(*preferred)) return is_free(*preferred) ? preferred : std::nullopt;

  std::optional<size_t> idlest;
  for (size_t device = 0; device < health_.device_count(); ++device) {
    if (!has_key(device) || !is_free(device)) continue;
    if (!idlest || load_of(device) < load_of(*idlest)) idlest = device;
  }
  return idlest;
}

// A more urgent lane does not wait for the sums that are running: it overtakes or stops them on the
// device. The less urgent lanes then start no more until it is done.
bool Dispatcher::has_room_for(Lane lane, size_t device) const {
  size_t in_lane = 0;
  for (const SharedTask& task : outbox_.running()) {
    if (!task->is_sum() || task->device != device) continue;
    if (task->lane > lane) return false;
    if (task->lane == lane) ++in_lane;
  }
  return in_lane < settings_.partitions_per_device;
}

// Takes whatever is ready to share a pass over the bases with partition `first`, and waits for
// nothing.
Dispatcher::Members Dispatcher::gather_batch(Job& job, size_t first, size_t device,
                                             std::span<const SharedJob> jobs) const {
  Members batch{{&job, first}};
  if (!job.partitions()[first].may_share_batch()) return batch;

  const size_t limit = keys_.on(device).usable(*job.circuit())->batch_limit;
  const auto add_partitions = [&](Job& of, size_t from) {
    const size_t before = batch.size();
    for (size_t k = from; k < of.partitions().size() && batch.size() < limit; ++k) {
      const PartitionWork& work = of.partitions()[k];
      if (work.is_waiting_for(Half::witness_sums) && work.may_share_batch())
        batch.emplace_back(&of, k);
    }
    return batch.size() > before;
  };

  add_partitions(job, first + 1);
  size_t job_count = 1;
  for (const SharedJob& other : jobs) {
    if (job_count == settings_.max_batch_jobs) break;
    if (other.get() != &job && other->circuit() == job.circuit() && other->has_all_witnesses() &&
        !other->avoided_devices().contains(device) && add_partitions(*other, 0))
      ++job_count;
  }
  return batch;
}

void Dispatcher::launch(Half half, const Members& members, size_t device,
                        Clock::time_point now) const {
  const Job& leader = *members.front().first;
  const DeviceKeys::Usable key = keys_.on(device).usable(*leader.circuit()).value();
  TaskDetails details{.lane = leader.policy().lane,
                      .job = leader.tag(),
                      .circuit = leader.circuit(),
                      .device = device,
                      .load = key.load,
                      .key = key.key};
  std::vector<SharedWitness> witnesses;
  for (const auto& [job, k] : members) {
    details.partitions.push_back({job->tag().id, k});
    witnesses.push_back(job->partitions()[k].witness());
  }

  const Task& task =
      outbox_.launch(std::move(details),
                     half == Half::quotient ? Task::Work(work::SumQuotient{witnesses.front()})
                                            : Task::Work(work::SumWitnesses{std::move(witnesses)}));
  for (size_t i = 0; i < members.size(); ++i) {
    const auto& [job, k] = members[i];
    job->use_key(*key.key->source);
    job->partitions()[k].start(half, task, /*leads_task=*/i == 0, now);
  }
}

// A sum stops if its key is to go, or if more urgent work is waiting for the workspace that it has.
void Dispatcher::ask_sums_to_give_way() const {
  for (const SharedTask& task : outbox_.running()) {
    if (!task->is_sum()) continue;
    const auto needs_its_workspace = [&](const Task& other) {
      return other.is_sum() && other.device == task->device && other.lane > task->lane &&
             policy_of(other.job.kind).pool == policy_of(task->job.kind).pool;
    };
    task->must_stop =
        !keys_.on(*task->device).usable(*task->circuit) || outbox_.is_running(needs_its_workspace);
  }
}

}  // namespace grotto

#include "engine/devices/dispatcher.h"

namespace grotto {

// Sealing would have to stop for a WindowPoSt's sums anyway, so it stops as soon as it delays their
// start. Unpinning a copy waits for busy cards, and loading a key shares the disk with streaming.
void Dispatcher::dispatch(std::span<const SharedJob> jobs, bool is_post_awaiting_copies,
                          Clock::time_point now) {
  closed_to_sealing_.clear();
  for (size_t device = 0; device < health_.device_count(); ++device) {
    const auto is_delayed = [&](const SharedJob& job) {
      return job->policy().lane == Lane::window && !job->is_preload() &&
             keys_.on(device).is_loading_beside_a_stream(*job->circuit());
    };
    if (is_post_awaiting_copies || std::ranges::any_of(jobs, is_delayed))
      closed_to_sealing_.insert(device);
  }
  for (const SharedJob& job : jobs) {
    // Wait for all of a job's witnesses, so that a damaged partition costs no GPU time at all.
    if (job->has_all_witnesses()) dispatch_job(*job, now);
  }
}

void Dispatcher::dispatch_job(Job& job, Clock::time_point now) const {
  for (size_t k = 0; k < job.partitions().size(); ++k) {
    const PartitionWork& work = job.partitions()[k];
    if (work.is_waiting_for(Half::witness_sums)) {
      const auto device = choose_device(job, Half::witness_sums, std::nullopt);
      if (!device) return;
      launch(job, Half::witness_sums, gather_batch(job, k, *device), *device, now);
    }
    if (work.is_waiting_for(Half::quotient)) {
      if (const auto device = choose_device(job, Half::quotient, work.preferred_device()))
        launch(job, Half::quotient, {k}, *device, now);
    }
  }
}

// The preferred device is waited for if it still has the key. Otherwise the idlest is taken, except
// that witness sums join a carousel that is turning already, so that the disk is read only once.
std::optional<size_t> Dispatcher::choose_device(const Job& job, Half half,
                                                std::optional<size_t> preferred) const {
  const std::vector<size_t> usable = keys_.usable_devices(*job.circuit(), job.avoided_devices());
  const auto has_key = [&](size_t device) {
    return keys_.on(device).usable(*job.circuit()) != nullptr &&
           std::ranges::count(usable, device) > 0;
  };
  const auto drawback_of = [&](size_t device) {
    const bool joins_others =
        seats_for(job, half, device) > 0 && count_sums(device, /*have_seats=*/true) > 0;
    return std::pair(!joins_others, count_sums(device, /*have_seats=*/false));
  };
  const auto is_free = [&](size_t device) {
    return health_.is_serving(device) && has_room_for(job, half, device);
  };
  if (preferred && has_key(*preferred)) return is_free(*preferred) ? preferred : std::nullopt;

  std::optional<size_t> best;
  for (size_t device = 0; device < health_.device_count(); ++device) {
    if (!has_key(device) || !is_free(device)) continue;
    if (!best || drawback_of(device) < drawback_of(*best)) best = device;
  }
  return best;
}

// A job is limited only by the sums of its own lane, since it overtakes or stops less urgent ones.
// It starts nothing while a more urgent lane has sums on the device. Sums on a carousel are counted
// against its seats instead, since they leave the workspace to the quotients.
bool Dispatcher::has_room_for(const Job& job, Half half, size_t device) const {
  if (job.policy().lane == Lane::sealing && closed_to_sealing_.contains(device)) return false;
  const size_t seats = seats_for(job, half, device);
  size_t rivals = 0;
  for (const Task* task : keys_.on(device).tasks()) {
    if (!task->is_sum()) continue;
    if (task->lane > job.policy().lane) return false;
    if (task->lane == job.policy().lane && task->has_seat == (seats > 0)) ++rivals;
  }
  return rivals < (seats > 0 ? seats : settings_.partitions_per_device);
}

// The seats on the carousel that this half would ride on the device, or zero if it would ride none.
size_t Dispatcher::seats_for(const Job& job, Half half, size_t device) const {
  return half == Half::witness_sums ? keys_.on(device).usable(*job.circuit())->carousel_seats() : 0;
}

size_t Dispatcher::count_sums(size_t device, bool have_seats) const {
  return std::ranges::count_if(keys_.on(device).tasks(), [&](const Task* task) {
    return task->is_sum() && task->has_seat == have_seats;
  });
}

// Partition `first`, and those after it that can share its additions.
std::vector<size_t> Dispatcher::gather_batch(const Job& job, size_t first, size_t device) const {
  std::vector batch{first};
  if (!job.partitions()[first].may_share_batch()) return batch;
  const size_t limit = keys_.on(device).usable(*job.circuit())->batch_limit();
  for (size_t k = first + 1; k < job.partitions().size() && batch.size() < limit; ++k) {
    const PartitionWork& work = job.partitions()[k];
    if (work.is_waiting_for(Half::witness_sums) && work.may_share_batch()) batch.push_back(k);
  }
  return batch;
}

void Dispatcher::launch(Job& job, Half half, const std::vector<size_t>& partitions, size_t device,
                        Clock::time_point now) const {
  std::vector<SharedWitness> witnesses;
  witnesses.reserve(partitions.size());
  for (const size_t k : partitions) witnesses.push_back(job.partitions()[k].witness());

  const Task& task = keys_.on(device).start_sum(
      *job.circuit(), job.tag(), partitions,
      half == Half::quotient ? Task::Work(work::SumQuotient{witnesses.front()})
                             : Task::Work(work::SumWitnesses{std::move(witnesses)}));
  job.use_key(*task.key->source);
  job.note_card(health_.status(device).label());
  for (const size_t k : partitions)
    job.partitions()[k].start(half, task, /*leads_task=*/k == partitions.front(), now);
}

bool Dispatcher::must_give_way(const Task& sum) const {
  if (sum.lane == Lane::sealing && closed_to_sealing_.contains(*sum.device)) return true;
  const DeviceKeys& keys = keys_.on(sum.device.value());
  const auto overtakes_it = [&](const Task* other) {
    return other->is_sum() && other->lane > sum.lane &&
           policy_of(other->job.kind).pool == policy_of(sum.job.kind).pool;
  };
  // A card that is paused has no keys assigned, but may finish what it has begun.
  const bool keeps_key = health_.status(*sum.device).is_paused
                             ? keys.keeps_key_of(sum)
                             : keys.usable(*sum.circuit) != nullptr;
  return !keeps_key || std::ranges::any_of(keys.tasks(), overtakes_it);
}

}  // namespace grotto

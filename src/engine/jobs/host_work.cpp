#include "engine/jobs/host_work.h"

#include "filecoin/proof_kinds.h"

namespace grotto {

HostWork::HostWork(const EngineSettings& settings, KeyShelf& shelf, const KeyCache& keys,
                   HostLedger& ledger, Outbox& outbox, std::span<const SharedTask> running)
    : settings_(settings), shelf_(shelf), keys_(keys), ledger_(ledger), outbox_(outbox) {
  for (const SharedTask& task : running) count_threads_of(*task);
}

void HostWork::advance(Job& job, Clock::time_point now) {
  const Lane lane = job.policy().lane;
  if (job.stage() == Job::Stage::queued && has_free_worker(lane)) {
    if (auto scratch = reserve(job, decoding_memory(job.request())))
      count_threads_of(outbox_.launch({lane, job.tag()}, job.start_decoding(std::move(*scratch))));
  }

  // PoSts prepare only one partition for each device, because their witnesses are large and take
  // less time to make than to prove.
  const size_t lookahead =
      keys_.device_count() * (job.policy().works_ahead ? settings_.lookahead : 1);
  Ahead& ahead = ahead_[lane];
  if (job.stage() == Job::Stage::decoded && ahead.partitions < lookahead) {
    if (const std::optional<uint64_t> each = shelf_.witness_size(*job.circuit())) {
      if (auto memory = reserve(job, job.partitions().size() * *each))
        job.reserve(std::move(*memory));
    }
  }
  if (job.stage() == Job::Stage::reserved && shelf_.facts(*job.circuit()) != nullptr) {
    job.start(now);
    if (!job.is_preload()) outbox_.tell(&Observer::stage_ended, job.time_in_queue());
  }

  if (!job.is_preload()) ++ahead.jobs;
  if (job.stage() != Job::Stage::started) {
    ahead.partitions += lookahead;
    return;
  }
  start_partition_tasks(job);
  ahead.partitions += job.count_partitions(
      [](const PartitionWork& work) { return work.state() < PartitionState::on_device; });
}

// Once one job has to wait for memory, no later job gets any, so that the first cannot be starved.
std::optional<Reservation> HostWork::reserve(const Job& job, uint64_t bytes) {
  if (is_memory_awaited_) return std::nullopt;
  const Lane lane = job.policy().lane;
  std::optional<Reservation> memory = ledger_.reserve_working(lane, bytes);
  is_memory_awaited_ = !memory;
  // If the copies cannot give enough, the job also needs running jobs to end, so they must go on.
  if (!memory && displace_copies(lane, bytes) && lane == Lane::window &&
      ledger_.would_have_room(lane, bytes, shelf_.bytes_in_all_copies()))
    post_awaiting_copies_ = &job;
  return memory;
}

// Shrinks host copies to make room for a job, and returns whether any is giving way. The first job
// of a lane may take from any copy. A later sealing job may too, because it saves a whole reading
// of the key by riding with the earlier ones, but it leaves the bases that every partition reads.
bool HostWork::displace_copies(Lane lane, uint64_t bytes) {
  const bool is_first = ahead_[lane].jobs == 0;
  claims_all_copies_ = is_first;
  if (!is_first && lane != Lane::sealing) return false;
  return shelf_.take_room_from_copies(bytes, [&](const CircuitId& id) -> uint64_t {
    if (is_first) return 0;
    return shelf_.is_copy_changing(id) ? UINT64_MAX : keys_.streamed_for_each_partition(id);
  });
}

void HostWork::count_threads_of(const Task& task) {
  if (task.is<work::Decode, work::MakeWitness>()) ++workers_[task.lane];
  if (task.is<work::Verify>()) is_verifying_[task.lane] = true;
}

void HostWork::start_partition_tasks(Job& job) {
  const Lane lane = job.policy().lane;
  for (size_t k = 0; k < job.partitions().size(); ++k) {
    PartitionWork& work = job.partitions()[k];
    const auto launch = [&](Task::Work what) {
      count_threads_of(outbox_.launch({lane, job.tag(), {k}, job.circuit()}, std::move(what)));
    };
    if (work.state() == PartitionState::pending && has_free_worker(lane)) {
      launch(work::MakeWitness{job.statement(), shelf_.facts(*job.circuit())->circuit,
                               work.start_witness()});
    } else if (work.has_all_sums() && !is_verifying_[lane]) {
      launch(work::Verify{job.statement(), job.verifying_key(), work.start_verifying()});
    }
  }
}

}  // namespace grotto

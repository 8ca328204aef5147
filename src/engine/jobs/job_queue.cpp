#include "engine/jobs/job_queue.h"

namespace grotto {

work::Decode Job::start_decoding(Reservation scratch) {
  stage_ = Stage::decoding;
  return {std::move(request_), std::move(scratch), statement_};
}

void Job::reserve(Reservation for_witnesses) {
  const uint64_t total = for_witnesses.bytes();
  for (PartitionWork& work : partitions_)
    work.reserve_witness(for_witnesses.split_off(total / partitions_.size()));
  stage_ = Stage::reserved;
}

void Job::start(Clock::time_point now) {
  timings_.queue = now - arrival_;
  stage_ = Stage::started;
}

StageRecord Job::time_in_queue() const {
  return {tag_, {stage::kQueue, arrival_, arrival_ + timings_.queue}};
}

size_t Job::partitions_left() const {
  return count_partitions(
      [](const PartitionWork& work) { return work.state() != PartitionState::done; });
}

bool Job::has_all_witnesses() const {
  return stage_ == Stage::started && count_partitions([](const PartitionWork& work) {
                                       return work.state() < PartitionState::ready;
                                     }) == 0;
}

void Job::note_load(const Span& load) {
  if (load.end > arrival_ + timings_.queue)
    timings_.key_load = std::max(timings_.key_load, load.end - load.start);
}

void Job::use_key(const OpenKey& key) {
  if (!verifying_key_) verifying_key_ = key.verifying_key;
  key_form_ = key.form;
}

void JobQueue::check_room(Lane lane) const {
  const size_t count = std::ranges::count_if(
      jobs_, [&](const SharedJob& job) { return job->policy().lane == lane; });
  if (count < settings_.max_queued_jobs) return;
  throw Error(Cause::overloaded, "the queue is full: it holds its limit of {} jobs of this kind",
              count);
}

Ticket JobQueue::add(Submission submission, Clock::time_point now) {
  const JobTag tag{++last_id_, std::move(submission.label), submission.request.kind,
                   submission.full_origin()};
  auto job = std::make_shared<Job>(tag, submission.priority, now, std::move(submission.on_answer));
  job->request_ = std::move(submission.request);
  job->statement_ = std::make_shared<Held<Statement>>();
  job->statement_->memory = std::move(submission.memory);
  return insert(std::move(job));
}

Ticket JobQueue::add_preload(const CircuitId& id, OnAnswer on_answer, Clock::time_point now) {
  auto job = std::make_shared<Job>(JobTag{++last_id_, "preload " + id.name(), id.kind},
                                   policy_of(id.kind).default_priority, now, std::move(on_answer));
  job->circuit_ = id;
  job->stage_ = Job::Stage::decoded;
  return insert(std::move(job));
}

Ticket JobQueue::insert(SharedJob job) {
  job->round_ = round_for(*job);
  const auto place = std::ranges::find_if(jobs_, [&](const SharedJob& other) {
    return job->rank() == other->rank() ? job->round_ < other->round_ : job->rank() > other->rank();
  });
  Ticket ticket{job->tag_.id, static_cast<size_t>(std::distance(jobs_.begin(), place)),
                job->answer_.future};
  jobs_.insert(place, std::move(job));
  return ticket;
}

// The first round after those that hold the job's miner. A round is closed once work on it has
// begun, or a stream of new miners, as the proof market brings, would keep all later rounds
// waiting.
uint64_t JobQueue::round_for(const Job& job) const {
  std::optional<uint64_t> round;
  for (const SharedJob& other : jobs_) {
    if (other->rank() != job.rank()) continue;
    if (!round) round = other->round_;
    const bool is_closed =
        other->stage_ >= Job::Stage::reserved || other->tag_.origin.miner == job.tag_.origin.miner;
    if (is_closed) round = std::max(*round, other->round_ + 1);
  }
  return round.value_or(0);
}

void JobQueue::finish_decoding(Job& job) {
  const Statement& statement = job.statement_->value.value();
  job.statement_->memory.shrink_to(statement.size_in_bytes);
  job.circuit_ = statement.circuit;
  job.partitions_.resize(statement.partitions.size());
  job.stage_ = Job::Stage::decoded;

  Origin& origin = job.tag_.origin;
  if (!origin.sector) origin.sector = statement.sector;
  if (origin.miner || !statement.miner) return;
  origin.miner = statement.miner;
  const auto place = std::ranges::find(jobs_, &job, &SharedJob::get);
  SharedJob moved = std::move(*place);
  jobs_.erase(place);
  insert(std::move(moved));
}

void JobQueue::answer(JobId id, Outcome outcome, Clock::time_point now) {
  const auto place =
      std::ranges::find(jobs_, id, [](const SharedJob& job) { return job->tag_.id; });
  if (place == jobs_.end()) return;

  Job& job = **place;
  if (job.stage_ != Job::Stage::started && !job.is_preload()) {
    job.timings_.queue = now - job.arrival_;
    outbox_.tell(&Observer::stage_ended, job.time_in_queue());
  }
  outcome.key_form = job.key_form_;
  outcome.cards = job.cards_;
  outcome.timings = job.timings_;
  outcome.timings.total = now - job.arrival_;
  if (!job.is_preload()) {
    if (job.stage_ >= Job::Stage::decoded) outcome.warnings = job.statement_->value->warnings;
    outbox_.tell(&Observer::job_ended, job.tag_, outcome);
  }
  job.answer_.outcome = std::move(outcome);
  outbox_.answer(std::move(job.answer_));
  outbox_.discard(*place);
  jobs_.erase(place);
}

void JobQueue::draw_together(const KeysTakeTurns& keys_take_turns) {
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto mover = next++;
    const Job& job = **mover;
    if (job.stage_ != Job::Stage::decoded) continue;

    const auto may_overtake = [&](const Job& other) {
      return other.rank() == job.rank() && other.circuit_ && other.circuit_ != job.circuit_ &&
             !other.has_reached_a_device() && other.times_overtaken_ < settings_.max_overtakes &&
             keys_take_turns(*job.circuit_, *other.circuit_);
    };
    auto place = mover;
    while (place != jobs_.begin() && may_overtake(**std::prev(place))) --place;
    if (place == mover || place == jobs_.begin() || (*std::prev(place))->circuit_ != job.circuit_)
      continue;

    for (auto overtaken = place; overtaken != mover; ++overtaken) ++(*overtaken)->times_overtaken_;
    (*mover)->round_ = (*place)->round_;  // So that the rounds stay in order.
    jobs_.splice(place, jobs_, mover);
  }
}

Job* JobQueue::find(JobId id) const {
  const auto place =
      std::ranges::find(jobs_, id, [](const SharedJob& job) { return job->tag_.id; });
  return place == jobs_.end() ? nullptr : place->get();
}

std::vector<SharedJob> JobQueue::started() const {
  std::vector<SharedJob> started;
  std::ranges::copy_if(jobs_, std::back_inserter(started),
                       [](const SharedJob& job) { return job->stage_ == Job::Stage::started; });
  return started;
}

std::vector<EngineStatus::JobStatus> JobQueue::status() const {
  std::vector<EngineStatus::JobStatus> jobs;
  for (const SharedJob& job : jobs_) {
    if (job->is_preload()) continue;
    jobs.push_back({job->tag_, job->stage_ == Job::Stage::started, job->arrival_, {}});
    for (const PartitionWork& work : job->partitions_)
      jobs.back().partitions.push_back(work.status());
  }
  return jobs;
}

}  // namespace grotto

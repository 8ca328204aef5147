#include "engine/simulation.h"

#include <numeric>

namespace grotto::test {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kTick = 500ms;
constexpr Clock::duration kLongestSchedule = 10min;
constexpr uint64_t kBusyMiner = 1000;

bool can_be_stopped(const Task& task) {
  return task.is_sum() || task.is<work::Load, work::GrowCopy>();
}

}  // namespace

Simulation::Simulation(uint64_t seed, Tally& tally) : random_(seed), tally_(tally) {
  plan_events();
}

bool Simulation::meets_trouble() {
  if (!has_faults_ || now_ >= calm_from_ || below(25) != 0) return false;
  ++reasons_to_load_;
  return true;
}

EngineSettings Simulation::choose_settings() {
  return {.host_budget = (12 + below(100)) * kGiB,
          .idle_timeout = below(4) == 0 ? std::optional(up_to(20'000)) : std::nullopt,
          .stall_timeout = 5s,
          .witness_workers = 1 + below(4),
          .lookahead = 1 + below(8),
          .partitions_per_device = 1 + below(2),
          .carousel_seats = 1 + below(3),
          .max_overtakes = below(4)};
}

std::vector<uint64_t> Simulation::choose_card_sizes() {
  std::vector<uint64_t> sizes;
  for (const size_t count = 1 + below(4); sizes.size() < count;) {
    const bool holds_any_key = sizes.empty() && keys_ == Keys::resident;
    sizes.push_back(((holds_any_key ? 48 : 13) + below(below(2) == 0 ? 12 : 90)) * kGiB);
  }
  return sizes;
}

void Simulation::plan_events() {
  const auto plan = [&](size_t count, const std::function<void()>& event) {
    for (size_t i = 0; i < count; ++i) events_.emplace(now_ + up_to(10'000), event);
  };
  plan(1 + below(14), [this] { submit_any(); });
  plan(below(4) == 0 ? 1 : 0, [this] {
    for (size_t i = 0; i < 8; ++i) submit(ProofKind::porep, 2, Priority::normal, kBusyMiner);
    events_.emplace(now_ + up_to(1'000),
                    [this] { submit(ProofKind::porep, 1, Priority::normal, kBusyMiner + 1); });
  });
  plan(below(2) * below(8), [this] { pause_or_resume(); });
  plan(below(3), [this] {
    if (!jobs_.empty())
      scheduler_.cancel(jobs_[below(jobs_.size())], Cancellation::by_caller, now_);
  });
  plan(below(2) * below(5), [this] { move_neighbour(); });
  plan(below(2) * below(20), [this] { evict(); });
  plan(below(2) * below(8), [this] {
    const ProofKind kind = kProofKinds.at(below(kProofKinds.size()));
    scheduler_.note_witness_size(circuit_of(kind), SimulatedMachine::witness_size(kind));
  });
  events_.emplace(calm_from_, [this] {
    for (Card& card : machine_.cards) card.neighbours = 0;
  });
}

void Simulation::submit_any() {
  const ProofKind kind = kProofKinds.at(below(kProofKinds.size()));
  const size_t partitions = below(8) == 0 ? 0 : 1 + below(policy_of(kind).works_ahead ? 5 : 1);
  const Priority priority = below(2) == 0 ? Priority::normal : static_cast<Priority>(below(4));
  submit(kind, partitions, priority, kBusyMiner + below(3));
}

// With no partitions, it is a preload.
void Simulation::submit(ProofKind kind, size_t partitions, Priority priority, uint64_t miner) {
  const auto on_answer = [=, this, index = jobs_.size()](const Outcome& outcome) {
    ++answer_counts_[index];
    hear(kind, partitions, outcome);
  };
  if (scheduler_.breakdown()) return;

  Submission submission{.request = PretendMachine::request(kind, 0, partitions, below(1000)),
                        .priority = priority,
                        .on_answer = on_answer,
                        .origin = {.miner = miner},
                        .was_accepted = below(4) == 0};
  if (partitions > 0 && scheduler_.status().is_paused) {
    if (policy_of(kind).lane != Lane::sealing) {
      ++tally_.posts_in_pause;
    } else if (!submission.was_accepted) {
      ++tally_.refused_in_pause;
      EXPECT_THAT(error_of([&] { scheduler_.submit(submission, now_); }), HasSubstr("paused"));
      return;
    }
  }
  jobs_.push_back(partitions == 0 ? scheduler_.preload(circuit_of(kind), on_answer, now_).id
                                  : scheduler_.submit(submission, now_).id);
  answer_counts_.push_back(0);
  priorities_[jobs_.back()] = priority;
  if (partitions > 0) check_place(jobs_.back());
  if (kind == ProofKind::winning && partitions > 0) ++winning_posts_waiting_;
  // Its own key may have to come, and then the one that it evicted to come back.
  reasons_to_load_ += 2;
}

// A new job stands before those of every lower lane, whoever their miner is. If its own miner has
// none of its lane and priority, it also passes the other miners' backlogs.
void Simulation::check_place(JobId id) {
  const std::vector<EngineStatus::JobStatus> jobs = scheduler_.status().jobs;
  const auto place = std::ranges::find(jobs, id, [](const auto& job) { return job.tag.id; });
  const Lane lane = policy_of(place->tag.kind).lane;
  std::map<std::optional<uint64_t>, size_t> waiting_ahead;
  bool has_passed_any = false;
  for (auto other = jobs.begin(); other != jobs.end(); ++other) {
    const Lane its_lane = policy_of(other->tag.kind).lane;
    EXPECT_TRUE(other < place ? its_lane >= lane : its_lane <= lane);
    if (other == place || its_lane != lane || priorities_[other->tag.id] != priorities_[id])
      continue;
    if (other->tag.origin.miner == place->tag.origin.miner) {
      EXPECT_LT(other, place);
      return;
    }
    EXPECT_TRUE(other < place || !other->has_started);
    if (other < place && !other->has_started) ++waiting_ahead[other->tag.origin.miner];
    has_passed_any |= other > place;
  }
  // Jobs that were drawn together for their key may have taken more turns.
  if (settings_.max_overtakes > 0 && keys_ != Keys::resident) return;
  // One may have its memory already, and one has the next turn.
  for (const auto& [miner, count] : waiting_ahead) EXPECT_LE(count, 2 + settings_.max_overtakes);
  tally_.backlogs_passed += has_passed_any ? 1 : 0;
}

// Nothing undoes the pauses that are left at the end, and every job must be answered all the same.
void Simulation::pause_or_resume() {
  const size_t card = below(machine_.cards.size() + 1);
  scheduler_.set_paused(card < machine_.cards.size() ? std::optional(card) : std::nullopt,
                        below(3) != 0);
  reasons_to_load_ += kProofKinds.size();
}

// Without faults or neighbours, a paused card gets work only if the key fits no other.
void Simulation::check_pause(const Task& sum) {
  const std::vector<DeviceStatus> cards = scheduler_.status().devices;
  if (!cards[*sum.device].is_paused) {
    tally_.sums_beside_paused_cards += std::ranges::count(cards, true, &DeviceStatus::is_paused);
    return;
  }
  ++tally_.sums_on_paused_cards;
  if (has_faults_ || has_had_neighbour_) return;
  for (size_t card = 0; card < cards.size(); ++card)
    EXPECT_TRUE(cards[card].is_paused || fits_.at(*sum.circuit).devices[card].misfit);
}

void Simulation::hear(ProofKind kind, size_t partitions, const Outcome& outcome) {
  if (kind == ProofKind::winning && partitions > 0) --winning_posts_waiting_;
  if (outcome.error) {
    ++tally_.failed;
    EXPECT_TRUE(has_faults_) << outcome.error->what();
  } else if (outcome.status == Outcome::Status::cancelled) {
    ++tally_.cancelled;
  } else {
    ++tally_.proofs;
    Bytes in_order(partitions);
    std::iota(in_order.begin(), in_order.end(), 0);
    EXPECT_EQ(outcome.proof, in_order);
  }
}

void Simulation::move_neighbour() {
  Card& card = machine_.cards[below(machine_.cards.size())];
  const uint64_t free = card.size - card.used;
  card.neighbours = below(3) == 0 ? free : below(free + 1);
  has_had_neighbour_ = true;
  ++reasons_to_load_;
}

void Simulation::evict() {
  const CircuitId id = circuit_of(kProofKinds.at(below(kProofKinds.size())));
  if (scheduler_.breakdown()) return;
  try {
    if (scheduler_.evict(id) == 0) return;
  } catch (const Error& in_use) {
    EXPECT_EQ(in_use.cause(), Cause::overloaded);
    return;
  }
  ++tally_.evictions;
  tally_.evictions_while_copying += std::ranges::count_if(running_, [&](const Running& running) {
    return running.task->circuit == id && running.task->is<work::GrowCopy>();
  });
  Eviction& eviction = evictions_.emplace_back(id);
  for (const auto& load : loads_of_[id]) {
    if (auto alive = load.lock()) eviction.loads.push_back(std::move(alive));
  }
}

// Whoever evicted a key is answered once `is_evicting` is false, and expects its memory to be back.
void Simulation::check_finished_evictions() {
  std::erase_if(evictions_, [&](const Eviction& eviction) {
    if (scheduler_.is_evicting(eviction.circuit)) return false;
    // A card that hangs cannot unload a key, and nobody waits for it.
    if (std::ranges::any_of(scheduler_.status().devices, &DeviceStatus::is_in_trouble)) return true;
    for (const auto& load : eviction.loads) {
      EXPECT_EQ(load->loaded, nullptr);
      EXPECT_EQ(load->host_memory.bytes(), 0);
      EXPECT_EQ(load->source->copy.size_in_bytes(), 0);
      EXPECT_EQ(load->source->copy_memory.bytes(), 0);
    }
    return true;
  });
}

void Simulation::run() {
  const Clock::time_point deadline = now_ + kLongestSchedule;
  advance();
  while (!events_.empty() || scheduler_.has_work()) {
    ASSERT_LT(now_, deadline) << winning_posts_waiting_ << " WinningPoSts are waiting";
    step();
    ASSERT_LE(machine_.ledger.reserved(), machine_.ledger.budget());
  }
  EXPECT_THAT(answer_counts_, testing::Each(1));
  EXPECT_LE(loads_, machine_.cards.size() * reasons_to_load_);
  tally_.loads += loads_;

  if (scheduler_.breakdown()) return;  // The process ends, with its keys still loaded.
  for (const ProofKind kind : kProofKinds) scheduler_.evict(circuit_of(kind));
  for (advance(); scheduler_.has_work(); step()) ASSERT_LT(now_, deadline);
  // Only the compiled circuits, one for each kind, outlive an eviction.
  std::erase_if(circuits_, [](const auto& circuit) { return circuit.expired(); });
  EXPECT_LE(circuits_.size(), kProofKinds.size());
  EXPECT_EQ(machine_.ledger.reserved() - circuits_.size() * kMiB, 0);
  for (const Card& card : machine_.cards) EXPECT_EQ(card.used, 0);
}

// While a WinningPoSt waits, the work of other jobs gets nowhere unless it is asked to stop. So the
// schedule never ends if the WinningPoSt waits for any of it.
bool Simulation::is_frozen(const Task& task) const {
  return winning_posts_waiting_ > 0 && task.lane != Lane::winning && !task.is_given_up &&
         !task.is<work::Unload, work::ShrinkCopy>() && !(task.must_stop && can_be_stopped(task));
}

// Moves the clock on to the next event, the next end of a task, or the next tick.
void Simulation::step() {
  const auto end_of = [&](const Running& running) {
    return is_frozen(*running.task) && !running.hangs ? Clock::time_point::max() : running.due;
  };
  const auto first = std::ranges::min_element(running_, {}, end_of);
  const auto task_end = first == running_.end() ? Clock::time_point::max() : end_of(*first);
  const auto event_time = events_.empty() ? Clock::time_point::max() : events_.begin()->first;
  const Clock::duration longest_step = scheduler_.has_work() ? kTick : 20 * kTick;
  now_ = std::max(now_, std::min({task_end, event_time, now_ + longest_step}));

  if (event_time <= now_) {
    events_.extract(events_.begin()).mapped()();
  } else if (task_end <= now_) {
    const SharedTask task = first->task;
    running_.erase(first);
    finish(*task);
    scheduler_.complete(task, now_);
  }
  for (const Running& running : running_) {
    if (!running.hangs) running.task->last_progress = now_;
  }
  advance();
}

void Simulation::advance() {
  for (bool has_freed = true; has_freed;) {
    Effects effects = scheduler_.advance(now_);
    has_freed = !effects.garbage.empty();
    check_finished_evictions();
    for (Answer& answer : effects.answers) answer.deliver();
    for (const SharedTask& task : effects.tasks) start(task);
  }
  // The engine has this many threads.
  EXPECT_LE(running_.size(), scheduler_.most_running_tasks());
}

// A ride takes as long as several quotients, as it does from a disk.
void Simulation::start(const SharedTask& task) {
  const auto count_beside = [&](bool have_seats) {
    return std::ranges::count_if(running_, [&](const Running& other) {
      return other.task->is_sum() && other.task->key == task->key &&
             other.task->has_seat == have_seats;
    });
  };
  if (task->is_sum()) check_pause(*task);
  if (task->has_seat) {
    EXPECT_LT(count_beside(true), task->key->loaded->carousel_seats());
    tally_.shared_rides += count_beside(true) > 0 ? 1 : 0;
  } else if (task->is_sum()) {
    EXPECT_LT(count_beside(false), settings_.partitions_per_device);
    tally_.quotients_beside_rides += count_beside(true) > 0 ? 1 : 0;
  } else if (task->is<work::MakeWitness>()) {
    // More than copies at their largest would leave for it.
    const uint64_t budget = settings_.host_budget;
    const uint64_t least =
        HostLedger::Shares::of(budget - HostLedger::most_for_copies(budget), false)
            .working[task->lane];
    const bool has_copy =
        std::ranges::any_of(scheduler_.status().keys, &EngineStatus::KeyStatus::copy_bytes);
    tally_.witnesses_in_place_of_copies +=
        has_copy && task->as<work::MakeWitness>().witness->memory.bytes() > least ? 1 : 0;
  }
  const bool hangs = task->is_sum() && below(4) == 0 && meets_trouble();
  tally_.stalls += hangs ? 1 : 0;
  running_.push_back(
      {task, now_ + (hangs ? 4s + up_to(8'000) : up_to(task->has_seat ? 3'000 : 600)), hangs});
}

void Simulation::finish(Task& task) {
  constexpr std::array kCauses{Cause::device, Cause::device_full, Cause::host,
                               Cause::unreadable_key, Cause::bad_key};
  try {
    if (can_be_stopped(task) && task.must_stop) {
      // A copy that is asked to stop keeps the piece that it was making.
      if (task.is<work::GrowCopy>()) {
        const work::GrowCopy& work = task.as<work::GrowCopy>();
        task.key->loaded->copy_to_host(work.extent, below(work.most_bytes + 1), {});
      }
      tally_.rides_cut_short += task.has_seat ? 1 : 0;
      task.was_stopped = true;
    } else if (can_be_stopped(task) && meets_trouble()) {
      throw Error(kCauses.at(below(kCauses.size())), "a simulated fault");
    } else {
      perform(task);
    }
  } catch (const Error& error) {
    task.error = error;
  }
}

// Has the machine do the task, and adds the faults that are particular to its kind.
void Simulation::perform(Task& task) {
  if (task.is<work::Decode, work::MakeWitness>() && meets_trouble())
    throw bad_input("damaged input");
  if (task.is<work::OpenFiles>() && meets_trouble()) throw Error(Cause::bad_key, "a missing file");
  if (task.is<work::GrowCopy>() && meets_trouble()) {
    std::get<work::GrowCopy>(task.work).warning = "the host refused";
    return;
  }
  if (task.is<work::Unload>()) {
    for (const Running& other : running_) EXPECT_NE(other.task->key, task.key);
  }
  try {
    machine_.perform(task);
  } catch (const Error&) {
    tally_.shortages += task.is<work::Load>() ? 1 : 0;
    throw;
  }

  if (task.is<work::OpenFiles>()) fits_[task.circuit.value()] = task.as<work::OpenFiles>().fit;
  if (task.is<work::Load>()) {
    ++loads_;
    loads_of_[task.circuit.value()].push_back(task.key);
  } else if (task.is<work::OpenFiles>() && !task.as<work::OpenFiles>().circuit) {
    circuits_.push_back(task.as<work::OpenFiles>().opened->circuit);
  } else if (task.is<work::TestDevice>() && meets_trouble()) {
    std::get<work::TestDevice>(task.work).gave_known_answer = false;
  } else if (task.is<work::SumQuotient>() && meets_trouble()) {
    std::get<work::SumQuotient>(task.work).result.h = Point<G1>::generator();
  }
}

}  // namespace grotto::test

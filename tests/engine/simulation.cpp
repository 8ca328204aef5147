#include "engine/simulation.h"

#include <numeric>

#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kTick = 500ms;
constexpr Clock::duration kLongestSchedule = 10min;

CircuitId circuit_of(ProofKind kind) { return {kind, SectorSize::of_registered_proof(0)}; }

const Circuit& any_circuit() {
  static const Circuit circuit = toy_circuit(0);
  return circuit;
}

Footprint footprint_of(ProofKind kind, Keys keys, const Room& room) {
  Footprint size = pretend_footprint(kind, keys, room);
  size.host_bytes = kMiB;
  return size;
}

bool can_be_stopped(const Task& task) {
  return task.is_sum() || task.is<work::Load, work::GrowCopy>();
}

}  // namespace

class Simulation::Key final : public LoadedKey {
 public:
  Key(Card& card, HostCopy& copy, const Footprint& size, size_t batch_limit, size_t seats)
      : card_(card), copy_(copy), size_(size), batch_limit_(batch_limit), seats_(seats) {
    card.used += size.device_bytes;
  }
  Key(const Key&) = delete;
  Key& operator=(const Key&) = delete;
  ~Key() override { card_.used -= size_.device_bytes; }

  Footprint footprint() const override { return size_; }
  size_t batch_limit() const override { return batch_limit_; }
  size_t carousel_seats() const override { return seats_; }

  QuotientSum sum_quotient(const SharedWitness& /*witness*/,
                           const Checkpoint& /*checkpoint*/) override {
    return {.use = {{Span()}}};
  }

  BatchSums sum_witnesses(WitnessBatch batch, const Checkpoint& /*checkpoint*/) override {
    EXPECT_LE(batch.size(), batch_limit_);
    return {std::vector<WitnessSums>(batch.size()), {{Span()}}};
  }

  uint64_t bytes_not_copied(CopyExtent extent) const override {
    return count_gaps(pieces_in(copy_, size_, extent));
  }

  std::optional<std::string> copy_to_host(CopyExtent extent, uint64_t most_bytes,
                                          const Progress& /*progress*/) override {
    fill_gaps(copy_, pieces_in(copy_, size_, extent), most_bytes, {});
    return std::nullopt;
  }

 private:
  Card& card_;
  HostCopy& copy_;
  Footprint size_;
  size_t batch_limit_;
  size_t seats_;
};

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

std::vector<DeviceInfo> Simulation::choose_devices() {
  std::vector<DeviceInfo> devices;
  for (const size_t count = 1 + below(4); devices.size() < count;) {
    const bool holds_any_key = devices.empty() && keys_ == Keys::resident;
    cards_.push_back({((holds_any_key ? 48 : 13) + below(below(2) == 0 ? 12 : 90)) * kGiB});
    devices.push_back({"simulated", static_cast<unsigned>(devices.size()), cards_.back().size});
  }
  return devices;
}

void Simulation::plan_events() {
  const auto plan = [&](size_t count, const std::function<void()>& event) {
    for (size_t i = 0; i < count; ++i) events_.emplace(now_ + up_to(10'000), event);
  };
  plan(1 + below(14), [this] { submit(); });
  plan(below(3), [this] {
    if (!jobs_.empty())
      scheduler_.cancel(jobs_[below(jobs_.size())], Cancellation::by_caller, now_);
  });
  plan(below(2) * below(5), [this] { move_neighbour(); });
  plan(below(2) * below(20), [this] { evict(); });
  events_.emplace(calm_from_, [this] {
    for (Card& card : cards_) card.neighbours = 0;
  });
}

void Simulation::submit() {
  const ProofKind kind = kProofKinds.at(below(kProofKinds.size()));
  const size_t partitions = below(8) == 0 ? 0 : 1 + below(policy_of(kind).works_ahead ? 5 : 1);
  const auto on_answer = [=, this, index = jobs_.size()](const Outcome& outcome) {
    ++answer_counts_[index];
    hear(kind, partitions, outcome);
  };
  if (scheduler_.breakdown()) return;

  Submission submission{PretendMachine::request(kind, 0, partitions, below(1000)),
                        static_cast<Priority>(below(4)), "", on_answer};
  jobs_.push_back(partitions == 0 ? scheduler_.preload(circuit_of(kind), on_answer, now_).id
                                  : scheduler_.submit(submission, now_).id);
  answer_counts_.push_back(0);
  if (kind == ProofKind::winning && partitions > 0) ++winning_posts_waiting_;
  // Its own key may have to come, and then the one that it evicted to come back.
  reasons_to_load_ += 2;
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
  Card& card = cards_[below(cards_.size())];
  const uint64_t free = card.size - card.used;
  card.neighbours = below(3) == 0 ? free : below(free + 1);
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
    ASSERT_LE(ledger_.reserved(), ledger_.budget());
  }
  EXPECT_THAT(answer_counts_, testing::Each(1));
  EXPECT_LE(loads_, cards_.size() * reasons_to_load_);
  tally_.loads += loads_;

  if (scheduler_.breakdown()) return;  // The process ends, with its keys still loaded.
  for (const ProofKind kind : kProofKinds) scheduler_.evict(circuit_of(kind));
  for (advance(); scheduler_.has_work(); step()) ASSERT_LT(now_, deadline);
  // Only the compiled circuits, one for each kind, outlive an eviction.
  std::erase_if(circuits_, [](const auto& circuit) { return circuit.expired(); });
  EXPECT_LE(circuits_.size(), kProofKinds.size());
  EXPECT_EQ(ledger_.reserved() - circuits_.size() * kMiB, 0);
  for (const Card& card : cards_) EXPECT_EQ(card.used, 0);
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
      std::visit([&](auto& work) { perform(task, work); }, task.work);
    }
  } catch (const Error& error) {
    task.error = error;
  }
}

void Simulation::perform(Task& /*task*/, work::Decode& work) {
  if (meets_trouble()) throw bad_input("a damaged request");
  work.statement->value = {circuit_of(work.request.kind),
                           std::vector<Partition>(work.request.partition_index)};
}

void Simulation::perform(Task& task, work::OpenFiles& work) {
  if (meets_trouble()) throw Error(Cause::bad_key, "a missing file");
  const ProofKind kind = task.circuit.value().kind;
  work.opened = std::make_shared<OpenKey>();
  work.opened->circuit =
      work.circuit ? work.circuit : std::make_shared<Held<Circuit>>(ledger_.record_circuit(kMiB));
  if (!work.circuit) circuits_.push_back(work.opened->circuit);
  work.opened->verifying_key = std::make_shared<VerifyingKey>();
  work.witness_bytes =
      std::array{100 * kMiB, 100 * kMiB, 4 * kGiB, 10 * kMiB}.at(static_cast<size_t>(kind));
  for (const KeyPools& pools : KeyPools::of(devices_, settings_)) {
    work.sizes.push_back(
        {footprint_of(kind, keys_, pools.room_for(kind, settings_)),
         footprint_of(kind, keys_, {.device_bytes = 0, .urgency = policy_of(kind).urgency})});
  }
}

void Simulation::perform(Task& /*task*/, work::MakeWitness& work) {
  if (meets_trouble()) throw bad_input("a damaged partition");
  work.witness->value.emplace(any_circuit());
}

void Simulation::perform(Task& task, work::Verify& work) {
  if (work.sums.h != Point<G1>()) throw Error(Cause::device, "a wrong proof");
  work.proof = {static_cast<uint8_t>(task.partitions.at(0))};
}

void Simulation::perform(Task& /*task*/, work::ShrinkCopy& work) {
  work.source->copy.shrink_to(work.bytes_to_keep);
}

void Simulation::perform(Task& task, work::TestDevice& work) {
  const Card& card = cards_[task.device.value()];
  if (card.used + card.neighbours >= card.size) throw Error(Cause::device_full, "out of memory");
  work.gave_known_answer = !meets_trouble();
}

void Simulation::perform(Task& task, work::Load& work) {
  Card& card = cards_[task.device.value()];
  const uint64_t free = left_after(card.size, card.used + card.neighbours);
  work.room.device_bytes = std::min(work.room.device_bytes, free);
  const Footprint size = footprint_of(task.circuit.value().kind, keys_, work.room);
  if (size.on_device() > free) {
    EXPECT_GT(card.neighbours, 0) << "the scheduler's own keys left no room";
    ++tally_.shortages;
    throw Error(Cause::device_full, "out of memory");
  }
  ++loads_;
  loads_of_[task.circuit.value()].push_back(task.key);
  task.key->loaded =
      std::make_unique<Key>(card, task.key->source->copy, size, size.streamed_bytes > 0 ? 4 : 1,
                            pretend_seats(keys_, work.room));
}

void Simulation::perform(Task& task, work::GrowCopy& work) {
  work.warning = meets_trouble() ? "the host refused"
                                 : task.key->loaded->copy_to_host(work.extent, work.most_bytes, {});
  const OpenKey& source = *task.key->source;
  EXPECT_LE(source.copy.size_in_bytes(), source.copy_memory.bytes());
}

void Simulation::perform(Task& task, work::Unload& /*work*/) {
  for (const Running& other : running_) EXPECT_NE(other.task->key, task.key);
  task.key->loaded.reset();
}

void Simulation::perform(Task& task, work::SumQuotient& work) {
  work.result = task.key->loaded->sum_quotient(work.witness, {});
  if (meets_trouble()) work.result.h = Point<G1>::generator();
}

void Simulation::perform(Task& task, work::SumWitnesses& work) {
  work.result = task.key->loaded->sum_witnesses(work.batch, {});
}

}  // namespace grotto::test

// How long a first WindowPoSt takes on a 23 GiB card, with a host budget of 16 GiB that the copy of
// a streamed PoRep key has filled.
#include "engine/scheduler.h"
#include "engine/simulated_machine.h"

namespace grotto::test {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kToCompile = 1200ms;
constexpr Clock::duration kToLoad = 1100ms;
constexpr Clock::duration kForPostWitness = 1000ms;
constexpr Clock::duration kForPostSums = 5300ms;
constexpr Clock::duration kToShrink = 400ms;
constexpr Clock::duration kToStop = 100ms;
constexpr Clock::duration kForOtherTasks = 10ms;

// With nothing in its way. The key loads while the witness is made.
constexpr Clock::duration kOnIdleDaemon = kToCompile + kToLoad + kForPostSums + 2 * kForOtherTasks;

// One schedule with fixed times. A copy shrinks at a tenth of its speed while the card has sums,
// and a key loads at half its speed beside sealing's sums.
class SmallHost {
 public:
  explicit SmallHost(Clock::duration ride = 20s) : ride_(ride) {}

  void examine_post_key() { scheduler_.note_witness_size(circuit_of(ProofKind::wpost), 4 * kGiB); }

  void seal_for(Clock::duration time) {
    for (size_t i = 0; i < 20; ++i) sealing_.push_back(submit(ProofKind::porep, 10));
    for (const Clock::time_point end = now_ + time; now_ < end;) step();
  }

  Outcome prove_post() { return await(submit(ProofKind::wpost, 1)); }

  bool finishes_sealing() {
    return std::ranges::all_of(
        sealing_, [&](const Ticket& ticket) { return await(ticket).proof.size() == 10; });
  }

  uint64_t sealing_copy_bytes() const { return scheduler_.status().keys.at(0).copy_bytes; }
  size_t sums_stopped_before_post_started() const { return sums_stopped_early_; }

 private:
  struct Running {
    SharedTask task;
    Clock::duration left;
  };

  Ticket submit(ProofKind kind, size_t partitions) {
    Submission submission{PretendMachine::request(kind, 0, partitions)};
    const Ticket ticket = scheduler_.submit(submission, now_);
    advance();
    return ticket;
  }

  Outcome await(const Ticket& ticket) {
    for (const auto deadline = now_ + 1h; ticket.outcome.wait_for(0s) != std::future_status::ready;
         step()) {
      if (now_ > deadline) throw std::runtime_error("a job was never answered");
    }
    return ticket.outcome.get();
  }

  Clock::duration time_for(const Task& task) const {
    if (task.is<work::OpenFiles>()) return kToCompile;
    if (task.is<work::Load>()) return kToLoad;
    if (task.is<work::ShrinkCopy>()) return kToShrink;
    if (task.lane == Lane::window && task.is<work::MakeWitness>()) return kForPostWitness;
    if (task.lane == Lane::window && task.is_sum()) return kForPostSums;
    if (task.is_sum()) return task.has_seat ? ride_ : 900ms;
    return kForOtherTasks;
  }

  void advance() {
    for (bool has_freed = true; has_freed;) {
      Effects effects = scheduler_.advance(now_);
      has_freed = !effects.garbage.empty();
      for (Answer& answer : effects.answers) answer.deliver();
      for (const SharedTask& task : effects.tasks) running_.push_back({task, time_for(*task)});
    }
  }

  void step() {
    now_ += kForOtherTasks;
    const auto has_sums_up_to = [&](Lane lane) {
      return std::ranges::any_of(running_, [&](const Running& running) {
        return running.task->is_sum() && running.task->lane <= lane;
      });
    };
    const bool is_busy = has_sums_up_to(Lane::winning);
    const bool is_sealing = has_sums_up_to(Lane::sealing);
    for (auto& [task, left] : running_) {
      if (task->is_sum() && task->must_stop && !std::exchange(task->was_stopped, true)) {
        left = std::min(left, kToStop);
        sums_stopped_early_ += scheduler_.status().jobs.at(0).has_started ? 0 : 1;
      }
      const int slowness = task->is<work::ShrinkCopy>() && is_busy ? 10
                           : task->is<work::Load>() && is_sealing  ? 2
                                                                   : 1;
      left -= kForOtherTasks / slowness;
    }
    while (finish_one()) advance();
  }

  bool finish_one() {
    const auto done =
        std::ranges::find_if(running_, [](const Running& running) { return running.left <= 0s; });
    if (done == running_.end()) return false;
    const SharedTask task = done->task;
    running_.erase(done);
    if (!task->was_stopped) machine_.perform(*task);
    scheduler_.complete(task, now_);
    return true;
  }

  Clock::duration ride_;
  // A simulated key takes batches of four, so each PoRep needs three seats.
  SimulatedMachine machine_{{.host_budget = 16 * kGiB, .stall_timeout = 2h, .carousel_seats = 48},
                            {23 * kGiB},
                            Keys::on_carousel};
  Scheduler scheduler_{machine_.settings, machine_.devices, machine_.ledger};
  Clock::time_point now_{1h};
  std::vector<Running> running_;
  std::vector<Ticket> sealing_;
  size_t sums_stopped_early_ = 0;
};

double seconds_of(const Outcome& outcome) {
  EXPECT_THAT(outcome.proof, testing::SizeIs(1));
  return to_seconds(outcome.timings.total);
}

TEST(FirstWindowPost, LoadsItsKeyWhileItsWitnessIsMade) {
  EXPECT_DOUBLE_EQ(seconds_of(SmallHost().prove_post()), to_seconds(kOnIdleDaemon));
}

TEST(FirstWindowPost, StopsSealingAndLoadsItsKeyWhileTheCopyShrinks) {
  SmallHost host;
  host.seal_for(12s);
  ASSERT_GT(host.sealing_copy_bytes(), 4 * kGiB);
  const Outcome outcome = host.prove_post();
  EXPECT_LE(seconds_of(outcome),
            to_seconds(kOnIdleDaemon + 2 * kToStop + kToShrink + kForPostWitness - kToLoad));
  EXPECT_GT(host.sums_stopped_before_post_started(), 0);
  EXPECT_TRUE(host.finishes_sealing());
}

TEST(FirstWindowPost, ShrinksTheCopyWhileItsCircuitCompilesIfItsKeyWasExamined) {
  SmallHost host;
  host.examine_post_key();
  host.seal_for(12s);
  EXPECT_LE(seconds_of(host.prove_post()), to_seconds(kOnIdleDaemon + kToStop));
  EXPECT_TRUE(host.finishes_sealing());
}

TEST(FirstWindowPost, LetsSealingGoOnIfItNeedsTheMemoryOfThoseJobs) {
  SmallHost host(/*ride=*/200s);
  host.seal_for(150s);
  ASSERT_THAT(host.sealing_copy_bytes(), testing::AllOf(testing::Gt(0), testing::Lt(3 * kGiB)));
  EXPECT_GT(seconds_of(host.prove_post()), to_seconds(2 * kOnIdleDaemon));
  EXPECT_EQ(host.sums_stopped_before_post_started(), 0);
  EXPECT_TRUE(host.finishes_sealing());
}

}  // namespace
}  // namespace grotto::test

#pragma once

#include <map>

#include "engine/scheduler.h"
#include "engine/simulated_machine.h"
#include "support/seeded.h"

namespace grotto::test {

// One random schedule for the scheduler, on a clock of its own and with no threads or arithmetic.
// Jobs of several miners arrive and are cancelled, keys are evicted, tasks fail, an operator pauses
// and resumes, and a neighbour comes and goes on the cards. It fails the test as soon as a promise
// is broken.
class Simulation {
 public:
  struct Tally {
    size_t proofs = 0;
    size_t cancelled = 0;
    size_t failed = 0;
    size_t loads = 0;
    size_t shortages = 0;
    size_t stalls = 0;
    size_t evictions = 0;
    size_t evictions_while_copying = 0;
    size_t shared_rides = 0;  // Boarded while another job was on the carousel.
    size_t quotients_beside_rides = 0;
    size_t rides_cut_short = 0;
    size_t witnesses_in_place_of_copies = 0;
    size_t backlogs_passed = 0;  // By the job of a miner that had none waiting.
    size_t refused_in_pause = 0;
    size_t posts_in_pause = 0;
    size_t sums_on_paused_cards = 0;
    size_t sums_beside_paused_cards = 0;
  };

  Simulation(uint64_t seed, Tally& tally);

  void run();

 private:
  using Card = SimulatedMachine::Card;

  struct Running {
    SharedTask task;
    Clock::time_point due;
    bool hangs = false;
  };

  // It keeps the evicted loads alive, as an engine thread does that is slow to free its garbage.
  struct Eviction {
    CircuitId circuit;
    std::vector<std::shared_ptr<DeviceKey>> loads;
  };

  uint64_t below(uint64_t limit) { return random_.integer() % limit; }
  Clock::duration up_to(uint64_t milliseconds) {
    return std::chrono::milliseconds(1 + below(milliseconds));
  }
  bool meets_trouble();
  EngineSettings choose_settings();
  std::vector<uint64_t> choose_card_sizes();
  void plan_events();

  void submit_any();
  void submit(ProofKind kind, size_t partitions, Priority priority, uint64_t miner);
  void check_place(JobId id);
  void pause_or_resume();
  void check_pause(const Task& sum);
  void hear(ProofKind kind, size_t partitions, const Outcome& outcome);
  void move_neighbour();
  void evict();
  void check_finished_evictions();
  void step();
  bool is_frozen(const Task& task) const;
  void advance();
  void start(const SharedTask& task);
  void finish(Task& task);
  void perform(Task& task);

  Seeded random_;
  Tally& tally_;
  bool has_faults_ = below(2) == 0;
  Keys keys_ = static_cast<Keys>(std::min<uint64_t>(below(4), 2));
  EngineSettings settings_ = choose_settings();
  SimulatedMachine machine_{settings_, choose_card_sizes(), keys_};
  Scheduler scheduler_{settings_, machine_.devices, machine_.ledger};

  Clock::time_point now_{std::chrono::hours(1)};
  Clock::time_point calm_from_ = now_ + std::chrono::seconds(40);
  std::multimap<Clock::time_point, std::function<void()>> events_;
  std::vector<Running> running_;

  std::vector<std::weak_ptr<const Held<Circuit>>> circuits_;
  std::map<CircuitId, std::vector<std::weak_ptr<DeviceKey>>> loads_of_;
  std::vector<Eviction> evictions_;
  std::vector<JobId> jobs_;
  std::map<JobId, Priority> priorities_;
  std::map<CircuitId, CircuitFit> fits_;
  bool has_had_neighbour_ = false;
  std::vector<size_t> answer_counts_;
  size_t winning_posts_waiting_ = 0;
  size_t loads_ = 0;
  size_t reasons_to_load_ = 0;
};

}  // namespace grotto::test

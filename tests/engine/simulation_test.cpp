#include "engine/simulation.h"

namespace grotto::test {
namespace {

constexpr uint64_t kSchedules = 4000;

TEST(SchedulerSimulation, KeepsItsPromisesInThousandsOfRandomSchedules) {
  Simulation::Tally tally;
  for (uint64_t seed = 1; seed <= kSchedules && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Simulation(seed, tally).run();
  }
  // The schedules must reach the cases that they are there for.
  EXPECT_GT(tally.proofs, 4 * kSchedules);
  EXPECT_GT(tally.loads, 2 * kSchedules);
  for (const size_t count :
       {tally.cancelled, tally.failed, tally.shortages, tally.stalls, tally.evictions,
        tally.shared_rides, tally.quotients_beside_rides, tally.rides_cut_short,
        tally.backlogs_passed, tally.refused_in_pause, tally.posts_in_pause,
        tally.sums_on_paused_cards, tally.sums_beside_paused_cards})
    EXPECT_GT(count, kSchedules / 20);
  EXPECT_GT(tally.evictions_while_copying, kSchedules / 200);
  EXPECT_GT(tally.witnesses_in_place_of_copies, kSchedules / 200);
}

}  // namespace
}  // namespace grotto::test

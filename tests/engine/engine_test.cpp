#include "engine/rig.h"
#include "support/seeded.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

using enum ProofKind;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// One partition on a device at a time, so that the order of evaluations is the order of dispatch.
constexpr EngineSettings kOneAtATime{.partitions_per_device = 1};

auto has_partitions(PartitionState state, ptrdiff_t count) {
  return [=](const EngineStatus& status) {
    ptrdiff_t found = 0;
    for (const auto& job : status.jobs)
      found += std::ranges::count(job.partitions, state, &EngineStatus::PartitionStatus::state);
    return found == count;
  };
}

auto has_prepared_jobs(ptrdiff_t count) {
  return [=](const EngineStatus& status) {
    return std::ranges::count_if(status.jobs,
                                 [](const auto& job) { return !job.partitions.empty(); }) == count;
  };
}

CircuitId id_of(ProofKind kind) { return {kind, SectorSize::of_registered_proof(0)}; }

TEST(EngineOrder, OlderJobsFinishFirstAndHigherPriorityOvertakes) {
  Rig rig({200}, kOneAtATime);
  rig.hold("evaluate");
  rig.hold("decode 1");  // Even though the younger jobs are decoded first.
  const std::array tickets{rig.submit(porep, 1, 3), rig.submit(snap, 2, 2),
                           rig.submit(porep, 3, 1, Priority::low), rig.submit(porep, 4, 1)};
  rig.wait_until(has_prepared_jobs(3));
  rig.hold("witness 2");  // Or the idle device would rightly take job 2 if that were ready first.
  rig.release("decode 1");
  rig.wait_for("evaluate");
  rig.release("witness 2");
  rig.wait_until(has_partitions(PartitionState::ready, 4));
  const Ticket urgent = rig.submit(porep, 5, 2, Priority::high);
  rig.wait_until(has_partitions(PartitionState::ready, 6));
  rig.wait_until([](const EngineStatus& status) {
    return std::ranges::count(status.keys, true, &EngineStatus::KeyStatus::is_ready) == 2;
  });
  rig.release("evaluate");

  for (size_t i = 0; i < tickets.size(); ++i) EXPECT_TRUE(rig.proves(tickets[i], i + 1));
  EXPECT_TRUE(rig.proves(urgent, 5));
  EXPECT_THAT(rig.begun("evaluate [125]"),
              ElementsAre("evaluate 1.0 on 0", "evaluate 5.0 on 0", "evaluate 5.1 on 0",
                          "evaluate 1.1 on 0", "evaluate 1.2 on 0", "evaluate 2.0 on 0",
                          "evaluate 2.1 on 0"));
}

TEST(EngineOrder, PartitionsAreAssembledByIndexWhateverOrderTheyFinishIn) {
  Rig rig({200, 200});
  rig.hold("evaluate 1.0");
  const Ticket ticket = rig.submit(porep, 1, 6);
  rig.wait_until(has_partitions(PartitionState::done, 5));
  rig.release("evaluate 1.0");
  EXPECT_THAT(rig.outcome(ticket, 1).proof, SizeIs(6 * 192));
}

TEST(EngineOrder, WitnessesRunAheadAcrossJobsButNotWithoutBound) {
  Rig rig({200}, {.lookahead = 4});
  rig.hold("evaluate");
  for (uint64_t number = 1; number <= 9; ++number) rig.submit(porep, number, 3);
  rig.wait_until(has_prepared_jobs(9));
  rig.wait_until(has_partitions(PartitionState::evaluating, 2));
  rig.wait_until(has_partitions(PartitionState::ready, 4));
  EXPECT_THAT(rig.begun("witness"), SizeIs(6));
}

TEST(EngineOrder, OneJobSpreadsOverAllTheDevicesThatCanHoldItsKey) {
  Rig rig({80, 16, 80, 40, 140, 24, 80, 48}, kOneAtATime);
  rig.hold("evaluate");
  const Ticket ticket = rig.submit(porep, 1, 10);
  rig.wait_for("evaluate", 6);
  EXPECT_THAT(rig.begun("on [15]"), IsEmpty());
  rig.release("evaluate");
  EXPECT_TRUE(rig.proves(ticket, 1));
  EXPECT_THAT(rig.begun("load"), SizeIs(6));
}

TEST(EngineOvertaking, PostsPassEveryStageOfLessUrgentWork) {
  for (const std::string stage :
       {"decode [1-5]", "witness [1-5]", "load (porep|snap)", "evaluate [1-5]"}) {
    SCOPED_TRACE(stage);
    Rig rig;
    rig.hold(stage);
    for (uint64_t number = 1; number <= 5; ++number)
      rig.submit(porep, number, 5, Priority::critical);
    rig.wait_for(stage);
    EXPECT_TRUE(rig.proves(rig.submit(wpost, 6, 1, Priority::low), 6));
    EXPECT_THAT(rig.answered(), ElementsAre(6));
  }
  for (const std::string stage :
       {"decode [1-5]", "witness [1-5]", "load wpost", "evaluate [1-5]"}) {
    SCOPED_TRACE(stage);
    Rig rig;
    rig.hold(stage);
    for (uint64_t number = 1; number <= 5; ++number) rig.submit(wpost, number);
    rig.wait_for(stage);
    EXPECT_TRUE(rig.proves(rig.submit(winning, 6), 6));
  }
}

TEST(EngineKeys, APostEvictsASealingKeyBetweenPartitionsAndGoesFirst) {
  Rig rig({60});
  rig.hold("evaluate 1");
  const std::array sealing{rig.submit(porep, 1, 6), rig.submit(porep, 2, 6)};
  rig.wait_for("evaluate", 2);
  const Ticket post = rig.submit(wpost, 3);
  rig.wait_for("witness 3");
  EXPECT_THAT(rig.begun("unload"), IsEmpty());

  rig.hold("evaluate 2");
  rig.release("evaluate 1");
  EXPECT_TRUE(rig.proves(post, 3) && rig.proves(sealing[0], 1));
  rig.release("evaluate 2");
  EXPECT_TRUE(rig.proves(sealing[1], 2));
  EXPECT_THAT(rig.answered(), ElementsAre(3, 1, 2));
  EXPECT_THAT(rig.begun("load"),
              ElementsAre("load porep on 0", "unload porep on 0", "load wpost on 0",
                          "unload wpost on 0", "load porep on 0"));
  EXPECT_EQ(rig.begun("evaluate").at(2), "evaluate 3.0 on 0");
}

TEST(EngineKeys, APostAbandonsASealingLoadThatIsInItsWay) {
  Rig rig({60});
  rig.hold("^load porep");
  const Ticket sealing = rig.submit(porep, 1);
  rig.wait_for("load porep");
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 2), 2));
  rig.release("^load porep");
  EXPECT_TRUE(rig.proves(sealing, 1));
  EXPECT_EQ(rig.retries(), 0);
}

TEST(EngineKeys, OnePostTakesOneDeviceAndPrefersOneWithRoom) {
  Rig rig({60, 60, 140, 60});
  EXPECT_EQ(error_in(rig.engine().preload(id_of(porep)).outcome.get()), "(no error)");
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 1), 1));
  EXPECT_THAT(rig.begun("load wpost|unload"), ElementsAre("load wpost on 2"));
}

TEST(EngineKeys, AreSharedAndTheLeastRecentlyUsedGoesFirst) {
  Rig rig({75});
  uint64_t number = 0;
  for (const ProofKind kind : {winning, porep, snap, porep, wpost, winning}) {
    ++number;
    EXPECT_TRUE(rig.proves(rig.submit(kind, number), number));
  }
  EXPECT_THAT(rig.begun("load"),
              ElementsAre("load winning on 0", "load porep on 0", "load snap on 0",
                          "unload snap on 0", "load wpost on 0"));
}

TEST(EngineKeys, EvictingWaitsUntilNoJobNeedsTheKey) {
  Rig rig;
  rig.hold("evaluate");
  const Ticket ticket = rig.submit(snap, 1);
  rig.wait_for("evaluate");
  EXPECT_THAT(error_of([&] { rig.engine().evict(id_of(snap)); }), HasSubstr("still needs"));
  rig.release("evaluate");
  EXPECT_TRUE(rig.proves(ticket, 1));
  EXPECT_EQ(rig.engine().evict(id_of(snap)), 20 * kGiB);
  EXPECT_EQ(rig.engine().evict(id_of(snap)), 0);
}

TEST(EngineKeys, AKeyThatFitsNowhereIsAClearError) {
  Rig rig({16, 24}, {.device_budget = 20 * kGiB});
  EXPECT_THAT(error_in(rig.outcome(rig.submit(snap, 1), 1)),
              HasSubstr("the snap-2k key needs 20.0 GiB of GPU memory"));
}

TEST(EngineKeys, AnIdleKeyIsUnloadedAfterTheTimeoutAndComesBack) {
  Rig rig({200}, {.idle_timeout = std::chrono::milliseconds(1)});
  for (const uint64_t number : {1, 2}) {
    EXPECT_TRUE(rig.proves(rig.submit(porep, number, 3), number));
    rig.wait_for("unload porep", number);
  }
  EXPECT_THAT(rig.begun("^load"), SizeIs(2));
}

TEST(EngineStreaming, OneBatchServesAJobAndAnIdleDeviceWaitsForNoOther) {
  Rig rig({16}, {.max_batch_jobs = 4}, Keys::streamed);
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1, 3), 1));
  EXPECT_THAT(rig.begun("batch"), ElementsAre("batch 1.0 1.1 1.2 on 0"));
}

TEST(EngineStreaming, WaitingJobsOfOneCircuitShareABatchUpToTheLimit) {
  Rig rig({16}, {.lookahead = 1, .partitions_per_device = 1, .max_batch_jobs = 2}, Keys::streamed);
  rig.hold("evaluate 1");
  std::vector tickets{rig.submit(porep, 1)};
  rig.wait_for("evaluate 1");
  for (const uint64_t number : {2, 3, 4}) tickets.push_back(rig.submit(porep, number, 2));
  rig.wait_until(has_partitions(PartitionState::ready, 4));
  rig.release("evaluate 1");
  for (size_t i = 0; i < tickets.size(); ++i) EXPECT_TRUE(rig.proves(tickets[i], i + 1));
  EXPECT_THAT(rig.begun("batch"),
              ElementsAre("batch 1.0 on 0", "batch 2.0 2.1 3.0 3.1 on 0", "batch 4.0 4.1 on 0"));
}

TEST(EngineStreaming, APostStopsABatchAndEvictsNothing) {
  Rig rig({23}, {}, Keys::streamed);
  rig.hold("batch");
  const Ticket sealing = rig.submit(porep, 1, 4);
  rig.wait_until(has_partitions(PartitionState::evaluated, 3));
  rig.hold("evaluate 2");  // On a card it waits for the workspace, which the batch has.
  const Ticket post = rig.submit(wpost, 2);
  rig.wait_until(has_partitions(PartitionState::ready, 4));
  EXPECT_THAT(rig.begun("batch"), SizeIs(1));

  rig.release("evaluate 2");
  EXPECT_TRUE(rig.proves(post, 2));
  rig.wait_for("batch", 2);
  rig.release("batch");
  EXPECT_TRUE(rig.proves(sealing, 1));
  EXPECT_THAT(rig.begun("unload"), IsEmpty());
  EXPECT_EQ(rig.retries(), 0);
}

TEST(EngineStreaming, APostStreamsBesideAResidentKey) {
  Rig rig({48}, {}, Keys::streamed);
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1), 1) && rig.proves(rig.submit(wpost, 2), 2));
  const auto keys = rig.engine().status().keys;
  ASSERT_THAT(keys, SizeIs(2));
  EXPECT_EQ(keys[0].footprint.device_bytes, 30 * kGiB);
  EXPECT_EQ(keys[1].footprint.on_device(), 17 * kGiB);
}

TEST(EngineStreaming, AFailedOrWrongBatchIsMadeAgain) {
  Rig rig({16, 16}, {}, Keys::streamed);
  rig.fail("batch 1", Error(Cause::system, "a passing fault"), 1);
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1, 5), 1));
  rig.corrupt("batch 2.0 2.1 2.2");
  EXPECT_TRUE(rig.proves(rig.submit(porep, 2, 3), 2));
  EXPECT_EQ(rig.retries(), 2);
}

TEST(EngineStreaming, TheHostsCopyIsCountedOnceAndLeavesRoomForTheWork) {
  Rig rig({16, 16, 16}, {.host_budget = 22 * kGiB}, Keys::streamed);
  EXPECT_EQ(error_in(rig.engine().preload(id_of(porep)).outcome.get()), "(no error)");
  const EngineStatus status = rig.engine().status();
  for (const auto& key : status.keys) EXPECT_EQ(key.footprint.copy_bytes, 12 * kGiB);
  EXPECT_EQ(status.host_reserved / kGiB, 12);
}

TEST(EngineSharing, AJobWaitsForMemoryThatAnotherProcessHolds) {
  for (const std::string step : {"^load", "evaluate"}) {
    SCOPED_TRACE(step);
    Rig rig({200}, {.max_attempts = 1});
    rig.fail(step, Error(Cause::overloaded, "out of memory"), 2);
    EXPECT_TRUE(rig.proves(rig.submit(porep, 1), 1));
    EXPECT_THAT(rig.begun("^load"), SizeIs(3));
    EXPECT_EQ(rig.retries(), 1);
  }
}

TEST(EngineSharing, APostThatFindsTooLittleFreeTakesSealingsMemory) {
  Rig rig({200}, {}, Keys::streamed);
  rig.hold("evaluate 1");
  const Ticket sealing = rig.submit(porep, 1);
  rig.wait_for("evaluate 1");
  rig.fail("^load wpost", Error(Cause::overloaded, "out of memory"), 1);
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 2), 2));
  rig.wait_for("unload porep");
  rig.release("evaluate 1");
  EXPECT_TRUE(rig.proves(sealing, 1));
}

TEST(EngineCancel, AnswersAtOnceAndFreesTheWorkAtEveryStage) {
  for (const std::string stage : {"decode 1", "witness 1", "^load", "evaluate 1"}) {
    SCOPED_TRACE(stage);
    Rig rig({200}, {.witness_workers = 1, .partitions_per_device = 1});
    rig.hold(stage);
    const Ticket running = rig.submit(porep, 1, 9, Priority::normal, 1000);
    const Ticket queued = rig.submit(porep, 2, 9, Priority::normal, 1000);
    rig.wait_for(stage);
    EXPECT_FALSE(rig.engine().cancel(queued.id));
    EXPECT_EQ(rig.engine().cancel(running.id), stage != "decode 1");
    EXPECT_EQ(rig.outcome(running, 1).status, Outcome::Status::cancelled);
    EXPECT_EQ(rig.outcome(queued, 2).status, Outcome::Status::cancelled);
    rig.release(stage);

    EXPECT_TRUE(rig.proves(rig.submit(porep, 3), 3));
    EXPECT_THAT(rig.begun("witness 2|evaluate 1.[1-9]"), IsEmpty());
    const uint64_t circuit_alone = 100 * sizeof(Fr) + toy_circuit(0).size_in_bytes();
    rig.wait_until(
        [&](const EngineStatus& status) { return status.host_reserved <= circuit_alone; });
  }
}

TEST(EngineBudget, AFullSealingQueueRefusesSealingButNotPosts) {
  Rig rig({200}, {.max_queued_jobs = 256});
  rig.hold("decode 1$");
  for (int i = 0; i < 256; ++i) EXPECT_EQ(rig.submit(porep, 1).jobs_ahead, i);
  EXPECT_THAT(error_of([&] { rig.submit(snap, 2); }), HasSubstr("its limit of 256 jobs"));
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 3), 3) && rig.proves(rig.submit(winning, 4), 4));
}

TEST(EngineBudget, RequestsAndWitnessesStayWithinTheHostBudget) {
  constexpr uint64_t kBudget = 100'000;
  const uint64_t witness = Witness::size_in_bytes(toy_circuit(0));
  const size_t partitions = kBudget / 4 / witness - 20;
  ASSERT_LT(partitions, 100);

  Rig rig({200}, {.host_budget = kBudget, .lookahead = 1000});
  rig.hold("evaluate [1-4]");
  std::vector<Ticket> tickets;
  for (uint64_t number = 1; number <= 4; ++number)
    tickets.push_back(rig.submit(snap, number, partitions, Priority::normal, 4000));
  EXPECT_THAT(error_of([&] { rig.submit(snap, 5, 1, Priority::normal, 4000); }),
              HasSubstr("the memory budget allows"));
  rig.wait_for("evaluate", 2);
  EXPECT_FALSE(rig.engine().status().jobs.back().has_started);
  EXPECT_LE(rig.engine().status().host_reserved, kBudget);

  rig.release("evaluate [1-4]");
  for (uint64_t number = 1; number <= 4; ++number)
    EXPECT_TRUE(rig.proves(tickets[number - 1], number));
  EXPECT_THAT(error_in(rig.outcome(rig.submit(snap, 6, kBudget / witness), 6)),
              HasSubstr("of working memory"));
}

TEST(EngineStop, FinishesAcceptedWorkAndAdmitsNoMore) {
  Rig rig;
  rig.hold("evaluate");
  const Ticket ticket = rig.submit(porep, 1, 5);
  auto stopping =
      std::async(std::launch::async, [&] { return rig.engine().stop(std::chrono::minutes(1)); });
  rig.wait_until([](const EngineStatus& status) { return !status.is_accepting; });
  EXPECT_THAT(error_of([&] { rig.submit(winning, 2); }), HasSubstr("shutting down"));
  rig.release("evaluate");
  EXPECT_TRUE(stopping.get());
  EXPECT_TRUE(rig.proves(ticket, 1));
}

TEST(EngineStop, AnswersEveryWaiterWhenTheGraceRunsOut) {
  Rig rig;
  rig.hold("evaluate");
  const std::array tickets{rig.submit(porep, 1, 9), rig.submit(porep, 2, 9), rig.submit(wpost, 3)};
  rig.wait_for("evaluate");
  EXPECT_FALSE(rig.engine().stop({}));
  for (const Ticket& ticket : tickets)
    EXPECT_THAT(error_in(rig.outcome(ticket, 0)), HasSubstr("shut down before"));
}

// The pretend devices check their memory, and the rig checks every proof.
TEST(EngineProperty, ARandomMixIsAllAnsweredOnOneToEightUnequalDevices) {
  for (uint64_t devices = 1; devices <= 8; ++devices) {
    SCOPED_TRACE(devices);
    Seeded random(devices);
    std::vector<uint64_t> sizes{48};
    while (sizes.size() < devices) sizes.push_back(8 + random.integer() % 130);
    Rig rig(sizes, {.max_batch_jobs = 2}, devices % 2 == 0 ? Keys::streamed : Keys::resident);
    if (devices > 2) rig.corrupt("evaluate .* on 1");

    std::vector<Ticket> tickets;
    std::set<size_t> cancelled;
    for (uint64_t number = 0; number < 30; ++number) {
      tickets.push_back(rig.submit(kProofKinds[random.integer() % 4], number,
                                   1 + random.integer() % 4,
                                   static_cast<Priority>(random.integer() % 4)));
      if (random.integer() % 5 != 0) continue;
      const size_t victim = random.integer() % tickets.size();
      cancelled.insert(victim);
      rig.engine().cancel(tickets[victim].id);
    }
    for (uint64_t number = 0; number < tickets.size(); ++number) {
      EXPECT_TRUE(rig.proves(tickets[number], number) || cancelled.contains(number))
          << error_in(tickets[number].outcome.get());
    }
  }
}

}  // namespace
}  // namespace grotto::test

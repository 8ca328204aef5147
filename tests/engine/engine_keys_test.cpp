// Which keys are on the devices and in the host's memory, and when.
#include "engine/rig.h"

namespace grotto::test {
namespace {

using enum ProofKind;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

TEST(EngineKeys, APostEvictsASealingKeyBetweenPartitionsAndGoesFirst) {
  Rig rig({60});
  rig.hold("quotient 1");
  const std::array sealing{rig.submit(porep, 1, 6), rig.submit(porep, 2, 6)};
  rig.wait_for("quotient", 2);
  const Ticket post = rig.submit(wpost, 3);
  rig.wait_for("witness 3");
  EXPECT_THAT(rig.begun("unload"), IsEmpty());

  rig.hold("quotient 2");
  rig.release("quotient 1");
  EXPECT_TRUE(rig.proves(post, 3) && rig.proves(sealing[0], 1));
  rig.release("quotient 2");
  EXPECT_TRUE(rig.proves(sealing[1], 2));
  EXPECT_THAT(rig.answered(), ElementsAre(3, 1, 2));
  EXPECT_THAT(rig.begun("load"),
              ElementsAre("load porep on 0", "unload porep on 0", "load wpost on 0",
                          "unload wpost on 0", "load porep on 0"));
  EXPECT_EQ(rig.begun("quotient").at(2), "quotient 3.0 on 0");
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
  rig.hold("quotient");
  const Ticket ticket = rig.submit(snap, 1);
  rig.wait_for("quotient");
  EXPECT_THAT(error_of([&] { rig.engine().evict(id_of(snap)); }), HasSubstr("still needs"));
  rig.release("quotient");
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

TEST(EngineKeys, TheFirstJobForAnExaminedKeyHasItsMemoryBeforeTheKeyIsOpen) {
  Rig rig;
  const uint64_t witness_bytes = rig.engine().examine(id_of(porep)).witness_bytes;
  rig.hold("open");
  const Ticket ticket = rig.submit(porep, 1, 2);
  rig.wait_for("open", 2);
  const EngineStatus status = rig.engine().status();
  EXPECT_EQ(status.host_reserved, 2 * witness_bytes);
  EXPECT_FALSE(status.jobs.at(0).has_started);
  rig.release("open");
  EXPECT_TRUE(rig.proves(ticket, 1));
}

TEST(EngineStreaming, OneBatchServesAJobAndAnIdleDeviceWaitsForNoOther) {
  Rig rig({16}, {}, Keys::streamed);
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1, 3), 1));
  EXPECT_THAT(rig.begun("batch"), ElementsAre("batch 1.0 1.1 1.2 on 0"));
}

TEST(EngineCarousel, JobsRideTogetherUpToTheLimitWhileTheirQuotientsAreMade) {
  Rig rig({16}, {.carousel_seats = 2}, Keys::on_carousel);
  rig.hold("batch");
  std::vector tickets{rig.submit(porep, 1, 3), rig.submit(porep, 2, 2)};
  rig.wait_for("quotient", 5);
  rig.wait_for("batch", 2);
  tickets.push_back(rig.submit(porep, 3));
  rig.wait_until(has_partitions(PartitionState::ready, 1));
  EXPECT_THAT(rig.begun("batch"), SizeIs(2));
  rig.release("batch");
  for (size_t i = 0; i < tickets.size(); ++i) EXPECT_TRUE(rig.proves(tickets[i], i + 1));
  EXPECT_THAT(rig.begun("batch"), SizeIs(3));
}

TEST(EngineCarousel, ACancelledJobGivesUpItsSeatAndAFailedOneHarmsNoOther) {
  Rig rig({16}, {.carousel_seats = 2}, Keys::on_carousel);
  rig.hold("batch [12]");
  rig.fail("batch 3", bad_input("its own fault"));
  const std::array tickets{rig.submit(porep, 1, 2), rig.submit(porep, 2, 2)};
  rig.wait_for("batch", 2);
  const Ticket third = rig.submit(porep, 3, 2);
  rig.engine().cancel(tickets[0].id);
  EXPECT_EQ(error_in(rig.outcome(third, 3)), "its own fault");
  rig.release("batch [12]");
  EXPECT_TRUE(rig.proves(tickets[1], 2));
}

TEST(EngineCarousel, AJobJoinsTheOneThatIsTurningThoughAnotherCardIsIdle) {
  Rig rig({16, 16}, {}, Keys::on_carousel);
  EXPECT_EQ(error_in(rig.engine().preload(id_of(porep)).outcome.get()), "(no error)");
  rig.hold("batch");
  const Ticket first = rig.submit(porep, 1, 2);
  rig.wait_for("batch");
  const Ticket second = rig.submit(porep, 2, 2);
  rig.wait_for("batch", 2);
  rig.release("batch");
  EXPECT_TRUE(rig.proves(first, 1) && rig.proves(second, 2));
  EXPECT_THAT(rig.begun("batch"), ElementsAre("batch 1.0 1.1 on 0", "batch 2.0 2.1 on 0"));
}

TEST(EngineStreaming, APostStopsABatchAndEvictsNothing) {
  Rig rig({23}, {}, Keys::streamed);
  rig.hold("batch");
  const Ticket sealing = rig.submit(porep, 1, 4);
  rig.wait_until(has_partitions(PartitionState::summed, 3));
  rig.hold("quotient 2");  // On a card it waits for the workspace, which the batch has.
  const Ticket post = rig.submit(wpost, 2);
  rig.wait_until(has_partitions(PartitionState::ready, 4));
  EXPECT_THAT(rig.begun("batch"), SizeIs(1));

  rig.release("quotient 2");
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
  rig.fail("batch 1", Error(Cause::device, "a passing fault"), 1);
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1, 5), 1));
  rig.corrupt("batch 2.0 2.1 2.2");
  EXPECT_TRUE(rig.proves(rig.submit(porep, 2, 3), 2));
  EXPECT_EQ(rig.retries(), 2);
}

TEST(EngineStreaming, TheHostsCopyIsCountedOnceAndLeavesRoomForTheWork) {
  Rig rig({16, 16, 16}, {.host_budget = 22 * kGiB}, Keys::streamed);
  EXPECT_EQ(error_in(rig.engine().preload(id_of(porep)).outcome.get()), "(no error)");
  const EngineStatus status = rig.engine().status();
  for (const auto& key : status.keys) EXPECT_EQ(key.copy_bytes, 22 * kGiB / 4 * 3);
  EXPECT_EQ(status.host_reserved / kGiB, 16);
}

TEST(EngineSharing, AJobWaitsForMemoryThatAnotherProcessHolds) {
  for (const std::string step : {"^load", "quotient"}) {
    SCOPED_TRACE(step);
    Rig rig({200}, {.max_attempts = 1});
    rig.fail(step, Error(Cause::device_full, "out of memory"), 2);
    EXPECT_TRUE(rig.proves(rig.submit(porep, 1), 1));
    EXPECT_THAT(rig.begun("^load"), SizeIs(3));
    EXPECT_EQ(rig.retries(), 1);
  }
}

TEST(EngineSharing, APostThatFindsTooLittleFreeTakesSealingsMemory) {
  Rig rig({200}, {}, Keys::streamed);
  rig.hold("quotient 1");
  const Ticket sealing = rig.submit(porep, 1);
  rig.wait_for("quotient 1");
  rig.fail("^load wpost", Error(Cause::device_full, "out of memory"), 1);
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 2), 2));
  rig.wait_for("unload porep");
  rig.release("quotient 1");
  EXPECT_TRUE(rig.proves(sealing, 1));
}

TEST(EngineSharing, SealingStaysOffTheCardUntilThePostThatEvictedItIsDone) {
  Rig rig({80});
  rig.occupy(20 * kGiB);
  rig.hold("quotient 1");
  const Ticket sealing = rig.submit(porep, 1, 8);
  rig.wait_for("quotient 1");
  const Ticket post = rig.submit(wpost, 2);
  rig.wait_for("no room for wpost");
  rig.wait_until([](const EngineStatus& status) { return status.keys.size() == 1; });
  rig.release("quotient 1");
  EXPECT_TRUE(rig.proves(post, 2) && rig.proves(sealing, 1));
  EXPECT_THAT(rig.answered(), ElementsAre(2, 1));
  EXPECT_THAT(rig.begun("^load"),
              ElementsAre("load porep on 0", "load wpost on 0", "load porep on 0"));
}

TEST(EngineSharing, AWinningPostEvictsASealingKeyWhenItsOwnRoomIsTaken) {
  Rig rig({80});
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1), 1));
  rig.occupy(50 * kGiB);
  EXPECT_TRUE(rig.proves(rig.submit(winning, 2), 2));
  EXPECT_THAT(rig.begun("load"),
              ElementsAre("load porep on 0", "unload porep on 0", "load winning on 0"));
}

TEST(EngineCopies, OneThatTheHostRefusesIsReportedOnceAndTheFileServes) {
  Rig rig({16}, {.host_budget = 100 * kGiB}, Keys::streamed);
  rig.fail("^copy", Error(Cause::host, "cannot pin host memory"));
  for (const uint64_t number : {1, 2, 3})
    EXPECT_TRUE(rig.proves(rig.submit(number == 2 ? snap : porep, number), number));
  EXPECT_THAT(rig.begun("^copy porep"), SizeIs(1));
  EXPECT_THAT(rig.warnings(),
              ElementsAre("the host's copy of the porep-2k key: cannot pin host memory",
                          "the host's copy of the snap-2k key: cannot pin host memory"));
  EXPECT_EQ(rig.retries(), 0);
}

TEST(EngineCopies, ADamagedOneIsMadeAgainThoughAnotherCardSharesIt) {
  Rig rig({16, 16}, {.host_budget = 100 * kGiB}, Keys::streamed);
  rig.corrupt("^copy", 1);
  EXPECT_EQ(error_in(rig.engine().preload(id_of(porep)).outcome.get()), "(no error)");
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1), 1));
  EXPECT_THAT(rig.begun("^copy"), SizeIs(2));
}

TEST(EngineCopies, KeysThatTakeTurnsAreReadFromTheirFilesOnce) {
  Rig rig({23}, {.host_budget = 100 * kGiB}, Keys::streamed);
  for (uint64_t number = 1; number <= 6; ++number)
    EXPECT_TRUE(rig.proves(rig.submit(number % 2 == 0 ? snap : porep, number, 2), number));
  EXPECT_THAT(rig.begun("^load"), SizeIs(6));
  EXPECT_THAT(rig.begun("^open"), SizeIs(2));
  EXPECT_EQ(rig.bytes_read(porep), 30 * kGiB);
  EXPECT_EQ(rig.bytes_read(snap), 20 * kGiB);
}

TEST(EngineCopies, AnIdleKeysCopyGivesWayWhenTheBudgetHoldsOnlyOne) {
  Rig rig({23}, {.host_budget = 28 * kGiB}, Keys::streamed);
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1, 4), 1) && rig.proves(rig.submit(snap, 2, 4), 2));
  EXPECT_EQ(rig.bytes_read(snap), 20 * kGiB);
  EXPECT_LT(rig.engine().status().host_reserved, 22 * kGiB);
}

TEST(EngineCopies, AWindowPostGetsOneAfterItsFirstProof) {
  Rig rig({23}, {.host_budget = 100 * kGiB}, Keys::streamed);
  rig.hold("^copy");
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 1), 1));
  const uint64_t streamed = rig.engine().status().keys.at(0).footprint.streamed_bytes;
  rig.release("^copy");
  rig.await([&] { return rig.bytes_read(wpost) == 40 * kGiB + streamed; });
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 2), 2));
  EXPECT_EQ(rig.bytes_read(wpost), 40 * kGiB + streamed);
}

TEST(EngineTurns, JobsForTheLoadedKeyGoTogetherWithinABoundOnWaiting) {
  Rig rig({40}, {.lookahead = 1, .max_overtakes = 2});
  EXPECT_TRUE(rig.proves(rig.submit(snap, 0), 0));
  rig.hold("quotient");
  std::vector<Ticket> tickets;
  for (const ProofKind kind : {porep, snap, porep, snap, porep, porep}) {
    tickets.push_back(rig.submit(kind, tickets.size() + 1));
    rig.wait_until(has_prepared_jobs(std::ssize(tickets)));
    rig.wait_for("quotient 1");
  }
  rig.release("quotient");
  for (size_t i = 0; i < tickets.size(); ++i) EXPECT_TRUE(rig.proves(tickets[i], i + 1));
  EXPECT_THAT(rig.begun("^load"), ElementsAre("load snap on 0", "load porep on 0", "load snap on 0",
                                              "load porep on 0"));
  EXPECT_EQ(rig.begun("quotient").back(), "quotient 6.0 on 0");
}

}  // namespace
}  // namespace grotto::test

#include "engine/rig.h"

namespace grotto::test {
namespace {

using enum ProofKind;
using testing::IsEmpty;
using testing::SizeIs;

Error illegal_access() { return {Cause::device, "an illegal memory access"}; }

std::string breakdown_of(Rig& rig) {
  rig.await([&] { return rig.engine().breakdown().has_value(); });
  return error_of([&] { rig.submit(winning, 99); });
}

TEST(EngineFaults, DamageInAnyPartitionStopsTheJobBeforeAnyProving) {
  Rig rig;
  rig.fail("witness 1.7", bad_input("partition 7 is damaged"));
  const Ticket ticket = rig.submit(snap, 1, 8);
  EXPECT_EQ(error_in(rig.outcome(ticket, 1)), "partition 7 is damaged");
  EXPECT_THAT(rig.begun("quotient"), IsEmpty());
}

TEST(EngineFaults, AWrongResultOrDeviceErrorIsRetriedOnAnotherDevice) {
  for (const std::string fault : {"wrong sums", "quotient .* on 0", "^load .* on 0"}) {
    SCOPED_TRACE(fault);
    Rig rig({200, 200});
    fault == "wrong sums" ? rig.corrupt("on 0")
                          : rig.fail(fault, Error(Cause::device, "the card fell off the bus"));
    EXPECT_TRUE(rig.proves(rig.submit(wpost, 1), 1));
    EXPECT_THAT(rig.begun("quotient").back(), "quotient 1.0 on 1");
    EXPECT_EQ(rig.retries(), 1);
  }
}

TEST(EngineFaults, ALoneDeviceIsTriedAgainButNoInvalidProofIsEverReturned) {
  Rig rig;
  rig.fail("quotient 1", Error(Cause::device, "a passing fault"), 2);
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1), 1));

  rig.corrupt("quotient 2.1");
  const Ticket ticket = rig.submit(porep, 2, 3);
  const Outcome& outcome = rig.outcome(ticket, 2);
  EXPECT_THAT(outcome.proof, IsEmpty());
  EXPECT_THAT(error_in(outcome),
              testing::ContainsRegex("partition 1 failed its check.*attempt 3 of 3"));
  EXPECT_TRUE(rig.proves(rig.submit(porep, 3), 3));
}

TEST(EngineFaults, AfterAFailureOfTwoCardsEachRetryIsOneCardsAlone) {
  Rig rig({48, 48}, {}, Keys::streamed);
  rig.corrupt("quotient .* on 0");
  rig.hold("^load porep on 0");
  rig.hold("^batch");
  rig.hold("quotient 1.[1-7] on 1");
  const Ticket ticket = rig.submit(porep, 1, 8);
  rig.wait_for("^batch .* on 1");
  rig.release("^load porep on 0");
  rig.wait_for("quotient .* on 0", 6);
  rig.release("^batch");
  rig.await([&] { return rig.retries() >= 6; });
  rig.release("quotient 1.[1-7] on 1");

  EXPECT_TRUE(rig.proves(ticket, 1));
  EXPECT_THAT(rig.begun("^batch [0-9.]+ [0-9]"), SizeIs(1));
}

TEST(EngineFaults, ABadKeyFailsItsOwnJobsOnly) {
  Rig rig;
  rig.fail("^load snap", Error(Cause::bad_key, "snap.params: truncated"));
  const std::array tickets{rig.submit(snap, 1), rig.submit(porep, 2)};
  EXPECT_EQ(error_in(rig.outcome(tickets[0], 1)), "snap.params: truncated");
  EXPECT_TRUE(rig.proves(tickets[1], 2));
  EXPECT_EQ(rig.retries(), 0);
}

TEST(EngineFaults, AFaultOfTheKeyFileOrTheHostIsRetriedAndBlamesNoDevice) {
  for (const Cause cause : {Cause::unreadable_key, Cause::host}) {
    for (const std::string step : {"^load", "quotient"}) {
      SCOPED_TRACE(step);
      Rig rig;
      rig.fail(step, Error(cause, "it ran dry"), 4);
      const Ticket ticket = rig.submit(porep, 1);
      EXPECT_EQ(error_in(rig.outcome(ticket, 1)), "it ran dry (attempt 3 of 3)");
      EXPECT_EQ(ticket.outcome.get().error.value_or(illegal_access()).cause(), cause);
      EXPECT_TRUE(rig.proves(rig.submit(porep, 2), 2));
      EXPECT_THAT(rig.begun("test of"), SizeIs(1));
    }
  }
}

TEST(EngineService, ADeviceThatFailsItsFirstTestIsLeftOutByName) {
  Rig rig({200, 200, 200}, {}, Keys::resident, [](Rig& before) {
    before.corrupt("test of 0");
    before.fail("test of 2", Error(Cause::device, "no kernel image"));
  });
  EXPECT_EQ(rig.device(0).describe(),
            "GPU 0 (pretend) is out of service: it failed its known-answer test");
  EXPECT_EQ(rig.device(2).describe(), "GPU 2 (pretend) is out of service: no kernel image");
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1, 6), 1));
  EXPECT_THAT(rig.begun("on [02]"), IsEmpty());
  EXPECT_FALSE(rig.engine().breakdown());
}

TEST(EngineService, AKeyThatFitsOnlyADeviceThatIsOutIsAClearError) {
  Rig rig({200, 24}, {}, Keys::resident, [](Rig& before) { before.corrupt("test of 0"); });
  EXPECT_THAT(error_in(rig.outcome(rig.submit(porep, 1), 1)),
              HasSubstr("fits no other device, and GPU 0"));
  EXPECT_TRUE(rig.proves(rig.submit(snap, 2), 2));
}

TEST(EngineService, ACardThatIsFullAtTheStartIsWaitedFor) {
  Rig rig({200}, {}, Keys::resident,
          [](Rig& before) { before.fail("test of", Error(Cause::device_full, "out of memory")); });
  const Ticket ticket = rig.submit(wpost, 1);
  rig.await([&] { return rig.retries() == 1; });
  EXPECT_EQ(rig.device(0).service, Service::crowded);
  rig.mend();
  EXPECT_TRUE(rig.proves(ticket, 1));
}

TEST(EngineService, ACardThatKeepsGivingWrongResultsIsTakenOutAndItsPartnerIsNot) {
  for (const Keys keys : {Keys::resident, Keys::streamed}) {
    Rig rig({48, 48}, {}, keys);
    rig.corrupt("quotient .* on 0");
    for (uint64_t number = 1; rig.device(0).service != Service::out; ++number) {
      ASSERT_LT(number, 20);
      ASSERT_TRUE(rig.proves(rig.submit(porep, number, 6), number));
      rig.wait_for_tests();
    }
    EXPECT_EQ(rig.device(0).reason, "it gave wrong results 3 times in an hour");
    EXPECT_GE(rig.begun("^load porep on 0").size(), 3);
    EXPECT_TRUE(rig.proves(rig.submit(porep, 20, 6), 20));
    rig.wait_until([](const EngineStatus& status) {
      return status.keys.size() == 1 && status.keys[0].device == 1;
    });
    EXPECT_FALSE(rig.engine().breakdown());
  }
}

TEST(EngineService, ALoneCardThatContradictsItselfIsTakenOutThoughNoProofVerifies) {
  for (const Keys keys : {Keys::resident, Keys::streamed}) {
    Rig rig({48}, {}, keys);
    rig.corrupt("^(quotient|batch)", SIZE_MAX, Damage::erratic);
    EXPECT_THAT(error_in(rig.outcome(rig.submit(porep, 1), 1)), HasSubstr("attempt 3 of 3"));
    EXPECT_FALSE(rig.engine().breakdown());
    EXPECT_THAT(error_in(rig.outcome(rig.submit(porep, 2), 2)),
                HasSubstr("GPU 0 (pretend) is out of service: it gave wrong results 3 times"));
    EXPECT_THAT(breakdown_of(rig), HasSubstr("no device is left"));
  }
}

TEST(EngineService, OneDamagedLoadCountsOnceHoweverManyProofsItSpoils) {
  Rig rig({48}, {}, Keys::streamed);
  rig.corrupt("^load", 1);
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1, 10), 1));
  EXPECT_GE(rig.retries(), 3);
  EXPECT_THAT(rig.begun("^load"), SizeIs(2));
  EXPECT_EQ(rig.device(0).service, Service::serving);
}

TEST(EngineService, ProofsThatFailEverywhereTakeNoCardOut) {
  for (const size_t cards : {1, 2}) {
    Rig rig(std::vector<uint64_t>(cards, 200));
    rig.corrupt("^load snap");
    for (uint64_t number = 1; number <= 4; ++number)
      EXPECT_THAT(error_in(rig.outcome(rig.submit(snap, number), number)),
                  HasSubstr("parameter file"));
    rig.wait_for_tests();
    for (size_t k = 0; k < cards; ++k) EXPECT_EQ(rig.device(k).service, Service::serving);
  }
}

TEST(EngineService, AFaultInOneJobDoesNotDisturbAPostsLoad) {
  Rig rig;
  rig.hold("^load wpost");
  const Ticket post = rig.submit(wpost, 1);
  rig.wait_for("^load wpost");
  rig.fail("quotient 2", illegal_access(), 1);
  EXPECT_TRUE(rig.proves(rig.submit(winning, 2), 2));
  EXPECT_THAT(rig.begun("test of"), SizeIs(2));
  rig.release("^load wpost");
  EXPECT_TRUE(rig.proves(post, 1));
  EXPECT_THAT(rig.begun("^load wpost"), SizeIs(1));
}

TEST(EngineService, ADeadContextEndsAdmissionAndAnotherCardFinishesTheWork) {
  Rig rig({200, 200});
  rig.fail("(quotient .* on|test of) 0", illegal_access());
  rig.hold("quotient .* on 1");
  const Ticket ticket = rig.submit(porep, 1, 6);
  EXPECT_EQ(breakdown_of(rig), "GPU 0 (pretend) is out of service: an illegal memory access");
  EXPECT_FALSE(rig.engine().status().is_accepting);
  rig.release("quotient .* on 1");
  EXPECT_TRUE(rig.proves(ticket, 1));
}

TEST(EngineService, AHungCardLosesItsWorkAndThenEndsAdmission) {
  Rig rig({200, 200}, {.stall_timeout = std::chrono::seconds(2)});
  rig.hang("quotient .* on 0");
  EXPECT_TRUE(rig.proves(rig.submit(porep, 1, 6), 1));
  EXPECT_EQ(breakdown_of(rig), "GPU 0 (pretend) is out of service: its work hangs");
  EXPECT_FALSE(rig.engine().stop({}));
}

TEST(EngineService, SlowWorkThatShowsProgressIsNoStall) {
  Rig rig({48}, {.stall_timeout = std::chrono::seconds(2)}, Keys::streamed);
  rig.hold("^load");
  const Ticket ticket = rig.submit(porep, 1);
  rig.wait_for("^load");
  std::this_thread::sleep_for(std::chrono::seconds(3));
  rig.release("^load");
  EXPECT_TRUE(rig.proves(ticket, 1));
  EXPECT_EQ(rig.retries(), 0);
}

}  // namespace
}  // namespace grotto::test

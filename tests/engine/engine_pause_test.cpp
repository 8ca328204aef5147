#include "engine/rig.h"

namespace grotto::test {
namespace {

using enum ProofKind;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::optional<size_t> kWholeEngine;

TEST(EnginePause, FinishesItsSealingJobsAndTakesOnlyPosts) {
  Rig rig;
  rig.hold("decode 1");
  const Ticket accepted = rig.submit(porep, 1, 3);
  EXPECT_TRUE(rig.engine().set_paused(kWholeEngine, true));
  EXPECT_FALSE(rig.engine().set_paused(kWholeEngine, true));
  for (const ProofKind kind : {porep, snap})
    EXPECT_THAT(error_of([&] { rig.submit(kind, 2); }), HasSubstr("the daemon is paused"));
  rig.release("decode 1");

  EXPECT_TRUE(rig.proves(accepted, 1));
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 3), 3));
  EXPECT_TRUE(rig.proves(rig.submit(winning, 4), 4));
  EXPECT_TRUE(rig.engine().set_paused(kWholeEngine, false));
  EXPECT_TRUE(rig.proves(rig.submit(snap, 5), 5));
}

TEST(EnginePause, APausedCardFinishesItsSumsAndThenKeepsOnlyWinningPostsKey) {
  Rig rig({200, 200});
  for (const ProofKind kind : {porep, winning}) rig.engine().preload(id_of(kind)).outcome.wait();
  rig.hold("quotient 1");
  const Ticket begun = rig.submit(porep, 1, 8);
  rig.wait_for("quotient 1.* on 1");
  rig.engine().set_paused(1, true);
  EXPECT_FALSE(rig.engine().status().is_paused);
  rig.release("quotient 1");
  EXPECT_TRUE(rig.proves(begun, 1));
  EXPECT_EQ(rig.begun("quotient 1").size(), 8);

  rig.wait_for("unload porep on 1");
  for (const ProofKind kind : kProofKinds) {
    const uint64_t number = 2 + static_cast<uint64_t>(kind);
    EXPECT_THAT(rig.outcome(rig.submit(kind, number), number).cards, ElementsAre("GPU 0"));
  }
  EXPECT_THAT(rig.begun("unload winning"), IsEmpty());

  rig.engine().set_paused(1, false);
  rig.hold("quotient 9.* on 0");
  rig.submit(porep, 9, 8);
  rig.wait_for("quotient 9.* on 1");
}

TEST(EnginePause, TheCardPausedLastFinishesTheJobsAndProvesThePosts) {
  Rig rig({200, 200, 200});
  rig.hold("decode 1");
  const Ticket accepted = rig.submit(porep, 1, 8);
  for (const size_t card : {2, 0, 1}) rig.engine().set_paused(card, true);
  EXPECT_TRUE(rig.engine().status().is_paused);
  EXPECT_THAT(error_of([&] { rig.submit(porep, 2); }), HasSubstr("the daemon is paused"));
  rig.release("decode 1");

  EXPECT_THAT(rig.outcome(accepted, 1).cards, ElementsAre("GPU 1"));
  EXPECT_THAT(rig.outcome(rig.submit(wpost, 3), 3).cards, ElementsAre("GPU 1"));
  EXPECT_THAT(rig.outcome(rig.submit(winning, 4), 4).cards, ElementsAre("GPU 1"));
}

TEST(EnginePause, APausedCardStandsInForOneThatFailsOrHasNoMemory) {
  for (const Cause cause : {Cause::device, Cause::device_full}) {
    Rig rig({200, 200});
    rig.engine().set_paused(1, true);
    rig.fail("^load .* on 0", Error(cause, "a fault"));
    EXPECT_TRUE(rig.proves(rig.submit(wpost, 1), 1));
    EXPECT_THAT(rig.begun("quotient"), ElementsAre("quotient 1.0 on 1"));
  }
}

TEST(EnginePause, AnOperatorsCancellationSaysWhetherTheJobWasThere) {
  Rig rig;
  rig.hold("decode 1");
  const Ticket ticket = rig.submit(porep, 1);
  EXPECT_TRUE(rig.engine().cancel_for_operator(ticket.id));
  EXPECT_FALSE(rig.engine().cancel_for_operator(ticket.id));
  EXPECT_TRUE(rig.outcome(ticket, 1).is_cancelled_by_operator);
}

}  // namespace
}  // namespace grotto::test

#include "engine/jobs/host_ledger.h"

#include "support/helpers.h"

namespace grotto::test {
namespace {

TEST(HostLedger, AWitnessThatOutgrowsItsShareTakesTheRoomThatACopyGivesUp) {
  HostLedger ledger(16 * kGiB, /*keys_live_on_host=*/false);
  Reservation copy = ledger.reserve_copy(40 * kGiB);
  EXPECT_EQ(copy.bytes(), 12 * kGiB);
  const auto sealing = ledger.reserve_working(Lane::sealing, 2 * kGiB);
  EXPECT_TRUE(sealing);
  EXPECT_FALSE(ledger.reserve_working(Lane::window, 4 * kGiB));

  copy.shrink_to(8 * kGiB);
  auto post = ledger.reserve_working(Lane::window, 4 * kGiB);
  EXPECT_TRUE(post);
  EXPECT_EQ(ledger.room_for_copies(), 0);
  EXPECT_TRUE(ledger.reserve_working(Lane::winning, 100 * kMiB));
  post.reset();
  EXPECT_EQ(ledger.room_for_copies(), 4 * kGiB);
}

TEST(HostLedger, ForeseesWhetherShrinkingTheCopiesWouldMakeRoom) {
  HostLedger ledger(16 * kGiB, /*keys_live_on_host=*/false);
  Reservation copy = ledger.reserve_copy(40 * kGiB);
  const auto sealing = ledger.reserve_working(Lane::sealing, 2 * kGiB);
  for (const bool is_enough : {false, true}) {
    EXPECT_EQ(ledger.would_have_room(Lane::window, 4 * kGiB, 2 * kGiB), is_enough);
    copy.shrink_to(copy.bytes() - 2 * kGiB);
    EXPECT_EQ(ledger.reserve_working(Lane::window, 4 * kGiB).has_value(), is_enough);
  }
}

TEST(HostLedger, OnlyWorkThatWouldNotFitWithoutCopiesIsRefused) {
  HostLedger ledger(8 * kGiB, /*keys_live_on_host=*/false);
  const Reservation copy = ledger.reserve_copy(40 * kGiB);
  EXPECT_FALSE(ledger.reserve_working(Lane::window, 4 * kGiB));
  EXPECT_THAT(error_of([&] { ledger.reserve_working(Lane::window, 5 * kGiB); }),
              HasSubstr("allows 4.8 GiB"));
}

TEST(HostLedger, AWindowPostMakesUpFromSealingsQueueWhatCopiesTookOfItsOwn) {
  HostLedger ledger(16 * kGiB, /*keys_live_on_host=*/false);
  const Reservation copy = ledger.reserve_copy(40 * kGiB);
  const Reservation posts = ledger.reserve_queue(Lane::window, 900 * kMiB);
  EXPECT_THAT(error_of([&] { ledger.reserve_queue(Lane::sealing, 200 * kMiB); }),
              HasSubstr("the queue is full"));
  const Reservation sealing = ledger.reserve_queue(Lane::sealing, 100 * kMiB);
  EXPECT_THAT(error_of([&] { ledger.reserve_queue(Lane::window, 100 * kMiB); }),
              HasSubstr("the queue is full"));
  EXPECT_EQ(ledger.reserve_queue(Lane::winning, 16 * kMiB).bytes(), 16 * kMiB);
}

}  // namespace
}  // namespace grotto::test

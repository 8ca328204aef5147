#include "engine/jobs/host_ledger.h"
#include "engine/settings.h"
#include "support/helpers.h"

namespace grotto::test {
namespace {

uint64_t quota_of(uint64_t budget) {
  return EngineSettings{.host_budget = budget, .takes_uploads = true}.upload_quota();
}

HostLedger::Shares shares_beside_most_copies(uint64_t budget, uint64_t quota) {
  return HostLedger::Shares::of(budget - HostLedger::most_for_copies(budget, quota),
                                /*keys_live_on_host=*/false, quota);
}

TEST(UploadQuota, HoldsTwelveUploadsFromABudgetOfTwoGibibytes) {
  EXPECT_EQ(quota_of(kGiB), 384 * kMiB);
  for (const uint64_t gibibytes : {2, 8, 16, 48}) EXPECT_EQ(quota_of(gibibytes * kGiB), 768 * kMiB);
  EXPECT_EQ(quota_of(128 * kGiB), 2 * kGiB);
  EXPECT_EQ(quota_of(1024 * kGiB), 4 * kGiB);
}

TEST(UploadQuota, LiesInsideTheBudgetBesideFullSharesAndCopies) {
  for (uint64_t budget = 128 * kMiB; budget < 2048 * kGiB; budget += budget / 7) {
    for (const bool keys_live_on_host : {false, true}) {
      const uint64_t quota = quota_of(budget);
      const uint64_t copies = HostLedger(budget, keys_live_on_host, quota).room_for_copies();
      const auto shares = HostLedger::Shares::of(budget - copies, keys_live_on_host, quota);
      uint64_t total = quota + copies + shares.keys + shares.working[Lane::winning];
      for (const Lane lane : kLanes) total += shares.queue[lane];
      EXPECT_EQ(total, budget);
    }
  }
}

TEST(UploadQuota, TakesOnlyFromTheCopiesOfABudgetOfSixteenGibibytes) {
  const uint64_t quota = quota_of(16 * kGiB);
  const auto with = shares_beside_most_copies(16 * kGiB, quota);
  const auto without = shares_beside_most_copies(16 * kGiB, 0);
  EXPECT_EQ(with.queue, without.queue);
  EXPECT_EQ(with.working, without.working);
  EXPECT_EQ(with.keys, without.keys);
}

TEST(UploadQuota, LeavesABudgetOfEightGibibytesRoomForAWindowPost) {
  HostLedger ledger(8 * kGiB, /*keys_live_on_host=*/false, quota_of(8 * kGiB));
  EXPECT_TRUE(ledger.reserve_working(Lane::window, 4864 * kMiB));
}

}  // namespace
}  // namespace grotto::test

#include "engine/devices/device_health.h"
#include "engine/key_bench.h"

namespace grotto::test {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;
using testing::SizeIs;

// The card holds any two of the PoRep, SnapDeals and WindowPoSt keys, but not all three.
class DeviceKeysTest : public testing::Test, public KeyBench {
 protected:
  DeviceKeysTest()
      : KeyBench({.host_budget = kGiB, .idle_timeout = 1h}, {75 * kGiB}, Keys::resident) {
    for (const ProofKind kind : kProofKinds) open(circuit_of(kind));
  }

  // Assigns these keys in order, and moves keys for them.
  void want(const std::vector<CircuitId>& ids, Service service = Service::serving) {
    keys_.clear_assignments();
    for (const CircuitId& id : ids) keys_.assign(id, {}, /*may_displace=*/true);
    const auto is_wanted = [&](const CircuitId& id) { return std::ranges::count(ids, id) > 0; };
    keys_.move_keys(service, is_wanted, now += 1ms);
    keys_.copy_before_proving(is_wanted, now);
  }

  template <class Work>
  CircuitId end(const std::optional<Error>& error = {}) {
    const SharedTask task = finish<Work>(error);
    keys_.task_ended(*task, now);
    return *task->circuit;
  }

  void load(const CircuitId& id) {
    want({id});
    end<work::Load>();
    want({id});
  }

  DeviceKeys keys_{0, KeyPools::of(devices, settings).front(), settings, shelf, ledger, outbox};
};

TEST_F(DeviceKeysTest, EachPoolLoadsItsKeysOneAtATimeAndTakesNoMoreThanFit) {
  want({kWindowPost, kSnap, kPorep, kWinningPost});
  EXPECT_FALSE(keys_.is_assigned(kPorep));
  EXPECT_TRUE(keys_.has(kWindowPost) && keys_.has(kWinningPost));
  EXPECT_FALSE(keys_.has(kSnap));
  EXPECT_EQ(keys_.usable(kWindowPost), nullptr);
}

TEST_F(DeviceKeysTest, TheLeastRecentlyUsedKeyMakesRoom) {
  load(kPorep);
  load(kSnap);
  want({kPorep});
  keys_.start_sum(kPorep, {}, {0}, work::SumQuotient());
  end<work::SumQuotient>();
  EXPECT_EQ(keys_.cost_of(kWindowPost), DeviceKeys::Cost::an_eviction);
  want({kWindowPost});
  EXPECT_EQ(end<work::Unload>(), kSnap);
  EXPECT_EQ(keys_.cost_of(kWindowPost), DeviceKeys::Cost::nothing);
}

TEST_F(DeviceKeysTest, ADroppedKeyIsUnloadedOnlyOnceItsSumsHaveEnded) {
  load(kPorep);
  keys_.drop(keys_.start_sum(kPorep, {}, {0}, work::SumQuotient()).key->load);
  want({kPorep});
  EXPECT_TRUE(keys_.is_using(kPorep));
  EXPECT_EQ(keys_.usable(kPorep), nullptr);
  EXPECT_THAT(running<work::Unload>(), IsEmpty());
  end<work::SumQuotient>();
  want({kPorep});
  end<work::Unload>();
  EXPECT_THAT(keys_.tasks(), IsEmpty());
  EXPECT_EQ(cards[0].used, 0);
}

TEST_F(DeviceKeysTest, ALoadIsAbandonedOnlyWhileAnotherKeyNeedsItsRoom) {
  want({kPorep});
  const SharedTask first = running<work::Load>().at(0);
  want({kSnap});
  want({kWindowPost, kSnap});
  EXPECT_FALSE(keys_.keeps_key_of(*first));
  want({kSnap});
  EXPECT_TRUE(keys_.keeps_key_of(*first));
}

TEST_F(DeviceKeysTest, AKeyLeavesWhenItsFilesCloseOrItIdlesOrItsCardIsCrowded) {
  load(kPorep);
  shelf.close(kPorep);
  want({kPorep});
  EXPECT_EQ(end<work::Unload>(), kPorep);

  load(kSnap);
  now += 1h;
  want({kSnap});
  EXPECT_THAT(running<work::Unload>(), IsEmpty());
  want({});
  EXPECT_EQ(end<work::Unload>(), kSnap);

  load(kSnap);
  want({kSnap}, Service::crowded);
  EXPECT_EQ(end<work::Unload>(), kSnap);
}

TEST_F(DeviceKeysTest, AKeyThatFindsTheCardFullKeepsLaterOnesOffAndTriesAgainAfterAPause) {
  want({kWindowPost, kSnap});
  end<work::Load>(Error(Cause::device_full, "out of memory"));
  want({kWindowPost, kSnap});
  EXPECT_EQ(keys_.cost_of(kWindowPost), DeviceKeys::Cost::uncertain);
  EXPECT_FALSE(keys_.is_assigned(kSnap));
  EXPECT_THAT(running<work::Load>(), IsEmpty());
  now += DeviceHealth::kPauseForMemory;
  want({kWindowPost, kSnap});
  EXPECT_THAT(running<work::Load>(), SizeIs(1));
}

}  // namespace
}  // namespace grotto::test

#include "engine/keys/key_cache.h"

#include "engine/key_bench.h"

namespace grotto::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// Resident keys take 30 GiB for PoRep, 20 for SnapDeals and 40 for WindowPoSt.
class Cache : public KeyBench {
 public:
  explicit Cache(const std::vector<uint64_t>& card_sizes, Keys kind = Keys::resident)
      : KeyBench({.host_budget = 100 * kGiB}, card_sizes, kind) {
    for (const ProofKind each : kProofKinds) open(circuit_of(each));
  }

  // Each demand is a key, and how many devices its job could use.
  void arrange(const std::vector<std::pair<CircuitId, size_t>>& jobs, bool may_copy = true) {
    const JobTag tag;
    std::vector<Demand> demands;
    demands.reserve(jobs.size());
    for (const auto& [id, count] : jobs) demands.push_back({tag, id, count, avoided, false});
    keys.arrange(demands, may_copy, now);
  }

  void finish_load() {
    const SharedTask task = finish<work::Load>();
    keys.on(*task->device).task_ended(*task, now);
  }

  std::vector<size_t> assigned(const CircuitId& id) const {
    std::vector<size_t> found;
    for (size_t device = 0; device < cards.size(); ++device) {
      if (keys.on(device).is_assigned(id)) found.push_back(device);
    }
    return found;
  }

  std::set<size_t> avoided;
  // Devices with no memory of their own take no test, so they are in service at once.
  DeviceHealth health{std::vector<DeviceInfo>(cards.size()), settings.stall_timeout, outbox};
  KeyCache keys{settings, KeyPools::of(devices, settings), health, shelf, ledger, outbox};
};

TEST(KeyCache, AKeyGoesToAsManyDevicesAsItsJobsCanUseAndLaterKeysTakeWhatIsLeft) {
  Cache cache({45 * kGiB, 45 * kGiB, 25 * kGiB, 45 * kGiB});
  cache.arrange({{kWindowPost, 1}, {kPorep, 1}, {kPorep, 1}, {kSnap, 16}});
  EXPECT_THAT(cache.assigned(kWindowPost), ElementsAre(0));
  EXPECT_THAT(cache.assigned(kPorep), ElementsAre(1, 3));
  EXPECT_THAT(cache.assigned(kSnap), ElementsAre(2));
}

TEST(KeyCache, AKeyStaysWhereItIsUnlessItsJobAvoidsThatDevice) {
  Cache cache({45 * kGiB, 45 * kGiB});
  cache.avoided = {0};
  cache.arrange({{kPorep, 2}});
  cache.finish_load();
  cache.avoided = {};
  cache.arrange({{kPorep, 1}});
  EXPECT_THAT(cache.assigned(kPorep), ElementsAre(1));
  cache.avoided = {1};
  cache.arrange({{kPorep, 1}});
  EXPECT_THAT(cache.assigned(kPorep), ElementsAre(0));
}

TEST(KeyCache, KeysTakeTurnsOnlyIfNoDeviceHoldsBoth) {
  const Cache cache({45 * kGiB, 55 * kGiB});
  EXPECT_TRUE(cache.keys.must_take_turns(kPorep, kWindowPost));
  EXPECT_FALSE(cache.keys.must_take_turns(kPorep, kSnap));
  EXPECT_FALSE(cache.keys.must_take_turns(kWindowPost, kWinningPost));
}

TEST(KeyCache, AKeyIsEvictedOnceItsLoadIsOverAndItsBytesAreCountedOnce) {
  Cache cache({45 * kGiB});
  cache.arrange({{kSnap, 1}});
  EXPECT_THAT(error_of([&] { cache.keys.evict(kSnap); }), HasSubstr("is in use"));
  cache.finish_load();
  EXPECT_EQ(cache.keys.evict(kSnap), 20 * kGiB + kMiB);
  cache.arrange({});
  EXPECT_THAT(cache.running<work::Unload>(), SizeIs(1));
  EXPECT_EQ(cache.keys.evict(kSnap), 0);
}

TEST(KeyCache, AWindowPostsCopyWaitsUntilNoJobNeedsTheKeyOrTheMemory) {
  Cache cache({23 * kGiB}, Keys::streamed);
  cache.arrange({{kWindowPost, 1}});
  cache.finish_load();
  cache.arrange({{kWindowPost, 1}});
  cache.arrange({}, /*may_copy=*/false);
  EXPECT_THAT(cache.running<work::GrowCopy>(), IsEmpty());
  cache.arrange({});
  EXPECT_THAT(cache.running<work::GrowCopy>(), SizeIs(1));
}

}  // namespace
}  // namespace grotto::test

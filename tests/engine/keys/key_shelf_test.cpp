#include "engine/key_bench.h"

namespace grotto::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// The budget has room for 30 GiB of copies.
class KeyShelfTest : public testing::Test, public KeyBench {
 protected:
  KeyShelfTest() : KeyBench({.host_budget = 40 * kGiB}, {80 * kGiB}, Keys::streamed) {}

  // With next to nothing on the card, so that nearly all of the key can be copied.
  TaskDetails load(const CircuitId& id) {
    shelf.open_if_closed(id, {});
    if (shelf.is_opening(id)) finish<work::OpenFiles>();
    TaskDetails details{
        .circuit = id, .device = 0, .key = shelf.begin_load(id, now += std::chrono::seconds(1))};
    Task task{details, work::Load{{.device_bytes = 9 * kGiB}}};
    perform(task);
    return details;
  }

  // A copy shrinks by whole pieces, so it is made of small ones.
  TaskDetails load_and_copy(const CircuitId& id, uint64_t bytes) {
    TaskDetails details = load(id);
    for (uint64_t copied = 0; copied < bytes; copied += kGiB) {
      shelf.grow_copy(details, CopyExtent::streamed, kGiB);
      finish<work::GrowCopy>();
    }
    return details;
  }

  void fail_sum(const TaskDetails& details, Cause cause) {
    shelf.task_ended({details, work::SumQuotient(), {}, {}, Error(cause, "a fault")});
  }

  bool take_room(uint64_t bytes) {
    return shelf.take_room_from_copies(bytes, [](const CircuitId&) { return 0; });
  }
};

TEST_F(KeyShelfTest, OpensAKeyOnceAtATimeAndCompilesItOnceInAll) {
  shelf.open_if_closed(kPorep, {});
  shelf.open_if_closed(kPorep, {});
  EXPECT_EQ(shelf.begin_load(kPorep, now), nullptr);
  finish<work::OpenFiles>(Error(Cause::bad_key, "missing"));
  EXPECT_EQ(shelf.facts(kPorep), nullptr);

  open(kPorep);
  EXPECT_EQ(shelf.witness_size(kPorep), 100 * kMiB);
  shelf.forget(kPorep);
  shelf.open_if_closed(kPorep, {});
  EXPECT_NE(take<work::OpenFiles>()->as<work::OpenFiles>().circuit, nullptr);
}

TEST_F(KeyShelfTest, OnlyAFaultOfTheFilesThatAreOpenClosesThem) {
  const TaskDetails first = load(kPorep);
  fail_sum(first, Cause::device);
  EXPECT_TRUE(shelf.is_open_as(kPorep, *first.key->source));
  fail_sum(first, Cause::unreadable_key);
  EXPECT_FALSE(shelf.is_open_as(kPorep, *first.key->source));

  finish<work::ShrinkCopy>();
  const TaskDetails second = load(kPorep);
  fail_sum(first, Cause::unreadable_key);
  EXPECT_TRUE(shelf.is_open_as(kPorep, *second.key->source));
}

TEST_F(KeyShelfTest, ADisprovedDerivedKeyGivesWayToThePlainOneWhichStays) {
  open(kPorep, KeyForm::derived);
  shelf.disprove(kPorep);
  shelf.open_if_closed(kPorep, {});
  EXPECT_FALSE(finish<work::OpenFiles>()->as<work::OpenFiles>().may_use_derived_key);
  shelf.disprove(kPorep);
  collect();
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("the plain porep-2k key is used instead")));
  EXPECT_NE(shelf.take_derivable_keys().at(0).disproved, nullptr);
  EXPECT_EQ(shelf.take_derivable_keys().at(0).disproved, nullptr);
}

TEST_F(KeyShelfTest, TheCopyLoadedLongestAgoGivesUpJustWhatIsLacking) {
  load_and_copy(kSnap, 10 * kGiB);
  load_and_copy(kPorep, 18 * kGiB);
  EXPECT_FALSE(take_room(2 * kGiB));
  EXPECT_TRUE(take_room(5 * kGiB));
  EXPECT_TRUE(take_room(5 * kGiB));
  EXPECT_EQ(shelf.copy_bytes(kSnap), 10 * kGiB);
  finish<work::ShrinkCopy>();
  EXPECT_EQ(shelf.copy_bytes(kSnap), 7 * kGiB);
  EXPECT_EQ(shelf.bytes_in_all_copies(), 25 * kGiB);
}

TEST_F(KeyShelfTest, ACopyStopsGrowingBeforeItShrinksUnlessItsCardHangs) {
  shelf.grow_copy(load(kPorep), CopyExtent::streamed, 29 * kGiB);
  EXPECT_TRUE(shelf.wants_growth(kPorep));
  EXPECT_TRUE(take_room(5 * kGiB));
  EXPECT_FALSE(shelf.wants_growth(kPorep));
  EXPECT_THAT(running<work::ShrinkCopy>(), IsEmpty());

  running<work::GrowCopy>().at(0)->is_given_up = true;
  EXPECT_FALSE(take_room(5 * kGiB));
}

TEST_F(KeyShelfTest, APieceThatArrivesAfterTheKeyWasForgottenIsFreedToo) {
  const TaskDetails details = load(kPorep);
  const uint64_t before = ledger.reserved();
  shelf.grow_copy(details, CopyExtent::streamed, kGiB);
  shelf.forget(kPorep);
  finish<work::ShrinkCopy>();
  EXPECT_EQ(ledger.reserved(), before + kGiB);
  finish<work::GrowCopy>();
  finish<work::ShrinkCopy>();
  EXPECT_EQ(ledger.reserved(), before);
  EXPECT_FALSE(shelf.is_any_copy_task_running());
}

TEST_F(KeyShelfTest, ASuspectCopyIsEmptiedOnceForAllTheLoadsThatReadIt) {
  const TaskDetails first = load_and_copy(kPorep, kGiB);
  const TaskDetails second = load(kPorep);
  shelf.distrust_copy(kPorep, first.key->load);
  EXPECT_EQ(shelf.begin_load(kPorep, now), nullptr);
  shelf.empty_suspect_copies();
  finish<work::ShrinkCopy>();

  const TaskDetails third = load_and_copy(kPorep, kGiB);
  shelf.distrust_copy(kPorep, second.key->load);
  shelf.empty_suspect_copies();
  EXPECT_THAT(running<work::ShrinkCopy>(), IsEmpty());
  shelf.distrust_copy(kPorep, third.key->load);
  shelf.empty_suspect_copies();
  EXPECT_THAT(running<work::ShrinkCopy>(), SizeIs(1));
}

}  // namespace
}  // namespace grotto::test

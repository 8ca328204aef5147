// Batches that share one reading of L, A and B. Like cuda_test.cpp, this is built twice.
#include <future>

#include "backend/gpu_key.h"

namespace grotto::test {
namespace {

using Batch = std::vector<SharedWitness>;

class GpuCarousel : public GpuKey {
 protected:
  void SetUp() override {
    GpuKey::SetUp();
    if (IsSkipped()) return;
    key.emplace(open(toy_key(circuit, *cpu::make_backend()), circuit));
    loaded = load_streaming(*key, Route::carousel);
    twin = cpu::make_backend()->load(*key, copy, {}, ignore_progress);
  }

  Batch batch_of(std::initializer_list<uint64_t> seeds) const {
    Batch batch;
    for (const uint64_t seed : seeds)
      batch.push_back(std::make_shared<Witness>(
          generate_witness(circuit, toy_partition(seed, kRounds).synthesis)));
    return batch;
  }

  void expect_right(const Batch& batch, const BatchSums& sums) const {
    EXPECT_TRUE(sums.members == twin->sum_witnesses(batch, [] {}).members);
  }

  // The first checkpoint is in the workspace, and one follows each move of the carousel.
  static Checkpoint after_moves(size_t moves, std::function<void()> event) {
    return [passed = std::make_shared<size_t>(), moves, event = std::move(event)] {
      if ((*passed)++ == moves) event();
    };
  }

  size_t stop_count() const {
    size_t count = 0;
    const cuda::MemoryPlan plan = streaming_plan(key->shape(), Route::carousel);
    for (const cuda::SectionPlan& section : plan.witness_sections()) count += section.chunks.size();
    return count;
  }

  static constexpr size_t kRounds = 1;

  Circuit circuit = toy_circuit(kRounds);
  std::optional<ProvingKey> key;
  std::unique_ptr<LoadedKey> loaded;
  std::unique_ptr<LoadedKey> twin;
};

// The second batch rides inside a checkpoint of the first, so it makes the moves for both.
TEST_F(GpuCarousel, ABatchBoardsAtAnyStopAndSharesTheReading) {
  const Batch first = batch_of({1});
  const Batch second = batch_of({2, 3});
  const uint64_t alone = loaded->sum_witnesses(second, [] {}).use.bus_bytes;
  ASSERT_GT(stop_count(), 6);
  for (size_t moves = 1; moves < stop_count(); moves += 2) {
    SCOPED_TRACE(moves);
    BatchSums late;
    expect_right(first, loaded->sum_witnesses(first, after_moves(moves, [&] {
                                                late = loaded->sum_witnesses(second, [] {});
                                              })));
    expect_right(second, late);
    EXPECT_LT(late.use.bus_bytes, alone);
  }
}

TEST_F(GpuCarousel, ABatchThatStopsHarmsNoOtherAndCanRideAgain) {
  const Batch staying = batch_of({1, 2});
  const Batch leaving = batch_of({3});
  const auto board_and_stop = [&] {
    const Checkpoint stop = after_moves(2, [] { throw bad_input("stop"); });
    EXPECT_EQ(error_of([&] { loaded->sum_witnesses(leaving, stop); }), "stop");
  };
  expect_right(staying, loaded->sum_witnesses(staying, after_moves(1, board_and_stop)));
  board_and_stop();
  expect_right(leaving, loaded->sum_witnesses(leaving, [] {}));
}

TEST_F(GpuCarousel, AFileThatShrinksFailsEveryRider) {
  const Batch batch = batch_of({1});
  const auto shrink_and_board = [&] {
    std::filesystem::resize_file(dir.path() / "key.params", 0);
    EXPECT_THAT(error_of([&] { loaded->sum_witnesses(batch, [] {}); }), HasSubstr("key.params"));
  };
  EXPECT_THAT(error_of([&] { loaded->sum_witnesses(batch, after_moves(1, shrink_and_board)); }),
              HasSubstr("key.params"));
}

TEST_F(GpuCarousel, MoreThreadsThanSeatsRideBesideAQuotient) {
  std::array<std::future<void>, 4> riders;
  for (uint64_t seed = 0; seed < riders.size(); ++seed) {
    riders[seed] = std::async(std::launch::async, [&, seed] {
      const Batch batch = batch_of({seed});
      expect_right(batch, loaded->sum_witnesses(batch, [] {}));
    });
  }
  const SharedWitness witness = batch_of({5}).front();
  EXPECT_TRUE(loaded->sum_quotient(witness, [] {}).h == twin->sum_quotient(witness, [] {}).h);
  for (std::future<void>& rider : riders) rider.get();
}

}  // namespace
}  // namespace grotto::test

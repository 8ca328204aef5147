#include "engine/jobs/job_queue.h"

#include "engine/key_bench.h"

namespace grotto::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class JobQueueTest : public testing::Test, public TaskDesk {
 protected:
  // The jobs are numbered from 1.
  Ticket add(const CircuitId& id, Priority priority = Priority::normal, OnAnswer on_answer = {}) {
    Ticket ticket = queue_.add({{.kind = id.kind}, priority, "", std::move(on_answer)}, now);
    Job& job = *queue_.find(ticket.id);
    job.start_decoding({}).statement->value = Statement{id};
    queue_.finish_decoding(job);
    return ticket;
  }

  // The request names the miner, or else only its payload does.
  void add_for(uint64_t miner, bool is_in_request = true, const CircuitId& id = kPorep) {
    Request request{.kind = id.kind};
    if (is_in_request) request.miner_id = miner;
    Job& job = *queue_.find(queue_.add({request}, now).id);
    job.start_decoding({}).statement->value = Statement{.circuit = id, .miner = miner, .sector = 7};
    queue_.finish_decoding(job);
  }

  std::vector<JobId> order() const {
    std::vector<JobId> ids;
    std::ranges::transform(queue_.in_order(), std::back_inserter(ids),
                           [](const SharedJob& job) { return job->tag().id; });
    return ids;
  }

  void draw_together(bool keys_take_turns) {
    queue_.draw_together([&](const CircuitId&, const CircuitId&) { return keys_take_turns; });
  }

  EngineSettings settings_{.max_queued_jobs = 2, .max_overtakes = 2};
  JobQueue queue_{settings_, outbox};
};

TEST_F(JobQueueTest, OrdersByLaneThenPriorityThenAge) {
  add(kPorep);
  add(kSnap);
  add(kPorep, Priority::critical);
  add(kWindowPost, Priority::low);
  EXPECT_EQ(add(kWinningPost, Priority::low).jobs_ahead, 0);
  EXPECT_EQ(add(kSnap, Priority::high).jobs_ahead, 3);
  EXPECT_THAT(order(), ElementsAre(5, 4, 3, 6, 1, 2));
}

TEST_F(JobQueueTest, MinersTakeTurnsAndAnyMinersPostGoesFirst) {
  for (const uint64_t miner : {1, 1, 1, 1, 2, 2, 3}) add_for(miner);
  add_for(1, true, kWindowPost);
  EXPECT_THAT(order(), ElementsAre(8, 1, 5, 7, 2, 6, 3, 4));
}

TEST_F(JobQueueTest, AMinerThatOnlyThePayloadNamesHasItsTurnToo) {
  for (const uint64_t miner : {1, 1, 1, 2, 2}) add_for(miner, /*is_in_request=*/false);
  EXPECT_THAT(order(), ElementsAre(1, 4, 2, 5, 3));
  EXPECT_EQ(queue_.find(4)->tag().origin.miner, 2);
  EXPECT_EQ(queue_.find(4)->tag().origin.sector, 7);
}

TEST_F(JobQueueTest, AStreamOfNewMinersDoesNotStarveABacklog) {
  for (size_t i = 0; i < 4; ++i) add_for(1);
  std::vector<JobId> served;
  for (uint64_t newcomer = 2; newcomer < 14; ++newcomer) {
    served.push_back(order().front());
    queue_.find(served.back())->start(now);
    add_for(newcomer);
    queue_.answer(served.back(), {}, now);
  }
  EXPECT_THAT(served, testing::IsSupersetOf({1, 2, 3, 4, 5}));
}

TEST_F(JobQueueTest, MinersWhoseKeysEvictEachOtherTakeLongerTurns) {
  for (size_t i = 0; i < 4; ++i) add_for(1, true, kPorep);
  for (size_t i = 0; i < 2; ++i) add_for(2, true, kSnap);
  draw_together(true);
  EXPECT_THAT(order(), ElementsAre(1, 2, 3, 5, 6, 4));
}

TEST_F(JobQueueTest, AFullLaneRefusesOnlyItsOwnJobs) {
  add(kPorep);
  add(kSnap);
  EXPECT_THAT(error_of([&] { queue_.check_room(Lane::sealing); }), HasSubstr("limit of 2 jobs"));
  EXPECT_NO_THROW(queue_.check_room(Lane::window));
  queue_.answer(1, {}, now);
  EXPECT_NO_THROW(queue_.check_room(Lane::sealing));
}

TEST_F(JobQueueTest, AJobIsAnsweredOnceAndOnlyThroughTheOutbox) {
  size_t answers = 0;
  const Ticket ticket = add(kPorep, Priority::normal, [&](const Outcome&) { ++answers; });
  queue_.answer(ticket.id, {.status = Outcome::Status::cancelled}, now + 3s);
  queue_.answer(ticket.id, {}, now + 4s);
  EXPECT_EQ(queue_.find(ticket.id), nullptr);
  EXPECT_EQ(answers, 0);
  collect();
  ASSERT_EQ(answers, 1);
  EXPECT_EQ(ticket.outcome.get().status, Outcome::Status::cancelled);
  EXPECT_EQ(ticket.outcome.get().timings.total, 3s);
}

TEST_F(JobQueueTest, AJobIsChargedOnlyForLoadsThatEndAfterItHasLeftTheQueue) {
  const Ticket ticket = add(kPorep);
  Job& job = *queue_.find(ticket.id);
  job.start(now + 10s);
  job.note_load({"", now, now + 9s});
  job.note_load({"", now + 9s, now + 12s});
  job.note_load({"", now + 12s, now + 14s});
  queue_.answer(ticket.id, {}, now + 20s);
  collect();
  EXPECT_EQ(ticket.outcome.get().timings.key_load, 3s);
}

TEST_F(JobQueueTest, JobsForOneKeyPassAnotherOnlyIfTheKeysTakeTurnsAndOnlySoOften) {
  for (const CircuitId& id : {kPorep, kSnap, kPorep, kPorep, kPorep}) add(id);
  draw_together(false);
  EXPECT_THAT(order(), ElementsAre(1, 2, 3, 4, 5));
  draw_together(true);
  EXPECT_THAT(order(), ElementsAre(1, 3, 4, 2, 5));
}

TEST_F(JobQueueTest, NoJobPassesOneThatHasReachedADevice) {
  for (const CircuitId& id : {kPorep, kSnap, kPorep}) add(id);
  queue_.find(2)->use_key({.verifying_key = std::make_shared<VerifyingKey>()});
  draw_together(true);
  EXPECT_THAT(order(), ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace grotto::test

#include "engine/rig.h"
#include "support/seeded.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

using enum ProofKind;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// One partition on a device at a time, so that the order of quotients is the order of dispatch.
constexpr EngineSettings kOneAtATime{.partitions_per_device = 1};

TEST(EngineOrder, OlderJobsFinishFirstAndHigherPriorityOvertakes) {
  Rig rig({200}, kOneAtATime);
  rig.hold("quotient");
  rig.hold("decode 1");  // Even though the younger jobs are decoded first.
  const std::array tickets{rig.submit(porep, 1, 3), rig.submit(snap, 2, 2),
                           rig.submit(porep, 3, 1, Priority::low), rig.submit(porep, 4, 1)};
  rig.wait_until(has_prepared_jobs(3));
  rig.hold("witness 2");  // Or the idle device would rightly take job 2 if that were ready first.
  rig.release("decode 1");
  rig.wait_for("quotient");
  rig.release("witness 2");
  rig.wait_until(has_partitions(PartitionState::ready, 4));
  const Ticket urgent = rig.submit(porep, 5, 2, Priority::high);
  rig.wait_until(has_partitions(PartitionState::ready, 6));
  rig.wait_until([](const EngineStatus& status) {
    return std::ranges::count(status.keys, true, &EngineStatus::KeyStatus::is_ready) == 2;
  });
  rig.release("quotient");

  for (size_t i = 0; i < tickets.size(); ++i) EXPECT_TRUE(rig.proves(tickets[i], i + 1));
  EXPECT_TRUE(rig.proves(urgent, 5));
  EXPECT_THAT(rig.begun("quotient [125]"),
              ElementsAre("quotient 1.0 on 0", "quotient 5.0 on 0", "quotient 5.1 on 0",
                          "quotient 1.1 on 0", "quotient 1.2 on 0", "quotient 2.0 on 0",
                          "quotient 2.1 on 0"));
}

TEST(EngineOrder, PartitionsAreAssembledByIndexWhateverOrderTheyFinishIn) {
  Rig rig({200, 200});
  rig.hold("quotient 1.0");
  const Ticket ticket = rig.submit(porep, 1, 6);
  rig.wait_until(has_partitions(PartitionState::done, 5));
  rig.release("quotient 1.0");
  EXPECT_THAT(rig.outcome(ticket, 1).proof, SizeIs(6 * 192));
}

TEST(EngineOrder, WitnessesRunAheadAcrossJobsButNotWithoutBound) {
  Rig rig({200}, {.lookahead = 4});
  rig.hold("quotient");
  for (uint64_t number = 1; number <= 9; ++number) rig.submit(porep, number, 3);
  rig.wait_until(has_prepared_jobs(9));
  rig.wait_until(has_partitions(PartitionState::on_device, 2));
  rig.wait_until(has_partitions(PartitionState::ready, 4));
  EXPECT_THAT(rig.begun("witness"), SizeIs(6));
}

TEST(EngineOrder, OneJobSpreadsOverAllTheDevicesThatCanHoldItsKey) {
  Rig rig({80, 16, 80, 40, 140, 24, 80, 48}, kOneAtATime);
  rig.hold("quotient");
  const Ticket ticket = rig.submit(porep, 1, 10);
  rig.wait_for("quotient", 6);
  EXPECT_THAT(rig.begun("on [15]"), IsEmpty());
  rig.release("quotient");
  EXPECT_TRUE(rig.proves(ticket, 1));
  EXPECT_THAT(rig.begun("load"), SizeIs(6));
}

TEST(EngineOvertaking, PostsPassEveryStageOfLessUrgentWork) {
  for (const std::string stage :
       {"decode [1-5]", "witness [1-5]", "load (porep|snap)", "quotient [1-5]"}) {
    SCOPED_TRACE(stage);
    Rig rig;
    rig.hold(stage);
    for (uint64_t number = 1; number <= 5; ++number)
      rig.submit(porep, number, 5, Priority::critical);
    rig.wait_for(stage);
    EXPECT_TRUE(rig.proves(rig.submit(wpost, 6, 1, Priority::low), 6));
    EXPECT_THAT(rig.answered(), ElementsAre(6));
  }
  for (const std::string stage :
       {"decode [1-5]", "witness [1-5]", "load wpost", "quotient [1-5]"}) {
    SCOPED_TRACE(stage);
    Rig rig;
    rig.hold(stage);
    for (uint64_t number = 1; number <= 5; ++number) rig.submit(wpost, number);
    rig.wait_for(stage);
    EXPECT_TRUE(rig.proves(rig.submit(winning, 6), 6));
  }
}

TEST(EngineCancel, AnswersAtOnceAndFreesTheWorkAtEveryStage) {
  for (const std::string stage : {"decode 1", "witness 1", "^load", "quotient 1"}) {
    SCOPED_TRACE(stage);
    Rig rig({200}, {.witness_workers = 1, .partitions_per_device = 1});
    rig.hold(stage);
    const Ticket running = rig.submit(porep, 1, 9, Priority::normal, 1000);
    const Ticket queued = rig.submit(porep, 2, 9, Priority::normal, 1000);
    rig.wait_for(stage);
    EXPECT_FALSE(rig.engine().cancel(queued.id));
    EXPECT_EQ(rig.engine().cancel(running.id), stage != "decode 1");
    EXPECT_EQ(rig.outcome(running, 1).status, Outcome::Status::cancelled);
    EXPECT_EQ(rig.outcome(queued, 2).status, Outcome::Status::cancelled);
    rig.release(stage);

    EXPECT_TRUE(rig.proves(rig.submit(porep, 3), 3));
    EXPECT_THAT(rig.begun("witness 2|quotient 1.[1-9]"), IsEmpty());
    const uint64_t circuit_alone = 100 * sizeof(Fr) + toy_circuit(0).size_in_bytes();
    rig.wait_until(
        [&](const EngineStatus& status) { return status.host_reserved <= circuit_alone; });
  }
}

TEST(EngineBudget, AFullSealingQueueRefusesSealingButNotPosts) {
  Rig rig({200}, {.max_queued_jobs = 256});
  rig.hold("decode 1$");
  for (int i = 0; i < 256; ++i) EXPECT_EQ(rig.submit(porep, 1).jobs_ahead, i);
  EXPECT_THAT(error_of([&] { rig.submit(snap, 2); }), HasSubstr("its limit of 256 jobs"));
  EXPECT_TRUE(rig.proves(rig.submit(wpost, 3), 3) && rig.proves(rig.submit(winning, 4), 4));
}

TEST(EngineBudget, RequestsAndWitnessesStayWithinTheHostBudget) {
  constexpr uint64_t kBudget = 100'000;
  const uint64_t witness = Witness::size_in_bytes(toy_circuit(0));
  const size_t partitions = kBudget / 4 / witness - 20;
  ASSERT_LT(partitions, 100);

  Rig rig({200}, {.host_budget = kBudget, .lookahead = 1000});
  rig.hold("quotient [1-4]");
  std::vector<Ticket> tickets;
  for (uint64_t number = 1; number <= 4; ++number)
    tickets.push_back(rig.submit(snap, number, partitions, Priority::normal, 4000));
  EXPECT_THAT(error_of([&] { rig.submit(snap, 5, 1, Priority::normal, 4000); }),
              HasSubstr("the memory budget allows"));
  rig.wait_for("quotient", 2);
  EXPECT_FALSE(rig.engine().status().jobs.back().has_started);
  EXPECT_LE(rig.engine().status().host_reserved, kBudget);

  rig.release("quotient [1-4]");
  for (uint64_t number = 1; number <= 4; ++number)
    EXPECT_TRUE(rig.proves(tickets[number - 1], number));
  EXPECT_THAT(error_in(rig.outcome(rig.submit(snap, 6, kBudget / witness), 6)),
              HasSubstr("of working memory"));
}

// Stuck in the first thing that it hears, as a log is whose reader has stopped.
class StuckObserver final : public Observer {
 public:
  explicit StuckObserver(PretendMachine& machine) : machine_(machine) {}

  void stage_ended(const StageRecord& /*record*/) override { machine_.pass("observe"); }

 private:
  PretendMachine& machine_;
};

TEST(EngineObservers, OneThatIsStuckHoldsUpNoProof) {
  PretendMachine machine;
  StuckObserver observer(machine);
  machine.hold("observe");
  Engine engine(machine.catalog(), machine.devices({200}, Keys::resident), {.host_budget = kGiB},
                {&observer});
  for (const uint64_t number : {1, 2, 3}) {
    const Ticket ticket = engine.submit({PretendMachine::request(porep, number, 2)});
    EXPECT_TRUE(machine.is_proof(ticket.outcome.get().proof, number, 2));
  }
  EXPECT_THAT(machine.begun("observe"), SizeIs(1));
  machine.mend();
}

TEST(EngineRig, AcceptsOnlyTheWholeProofOfTheRightRequest) {
  Rig rig;
  const Ticket ticket = rig.submit(porep, 1, 3);
  const ByteView proof = rig.outcome(ticket, 1).proof;
  EXPECT_TRUE(rig.is_proof(proof, 1, 3));
  EXPECT_FALSE(rig.is_proof(proof.first(size_t{2} * 192), 1, 3));
  EXPECT_FALSE(rig.is_proof(proof, 2, 3));
}

TEST(EngineStop, FinishesAcceptedWorkAndAdmitsNoMore) {
  Rig rig;
  rig.hold("quotient");
  const Ticket ticket = rig.submit(porep, 1, 5);
  auto stopping =
      std::async(std::launch::async, [&] { return rig.engine().stop(std::chrono::minutes(1)); });
  rig.wait_until([](const EngineStatus& status) { return !status.is_accepting; });
  EXPECT_THAT(error_of([&] { rig.submit(winning, 2); }), HasSubstr("shutting down"));
  rig.release("quotient");
  EXPECT_TRUE(stopping.get());
  EXPECT_TRUE(rig.proves(ticket, 1));
}

TEST(EngineStop, AnswersEveryWaiterWhenTheGraceRunsOut) {
  Rig rig;
  rig.hold("quotient");
  const std::array tickets{rig.submit(porep, 1, 9), rig.submit(porep, 2, 9), rig.submit(wpost, 3)};
  rig.wait_for("quotient");
  EXPECT_FALSE(rig.engine().stop({}));
  for (const Ticket& ticket : tickets)
    EXPECT_THAT(error_in(rig.outcome(ticket, 0)), HasSubstr("shut down before"));
}

// The pretend devices check their memory, and the rig checks every proof.
TEST(EngineProperty, ARandomMixIsAllAnsweredOnOneToEightUnequalDevices) {
  for (uint64_t devices = 1; devices <= 8; ++devices) {
    SCOPED_TRACE(devices);
    Seeded random(devices);
    std::vector<uint64_t> sizes{48};
    while (sizes.size() < devices) sizes.push_back(8 + random.integer() % 130);
    Rig rig(sizes, {.carousel_seats = 2}, static_cast<Keys>(devices % 3));
    if (devices > 2) rig.corrupt("quotient .* on 1");

    std::vector<Ticket> tickets;
    std::set<size_t> cancelled;
    for (uint64_t number = 0; number < 30; ++number) {
      tickets.push_back(rig.submit(kProofKinds[random.integer() % 4], number,
                                   1 + random.integer() % 4,
                                   static_cast<Priority>(random.integer() % 4)));
      if (random.integer() % 5 != 0) continue;
      const size_t victim = random.integer() % tickets.size();
      cancelled.insert(victim);
      rig.engine().cancel(tickets[victim].id);
    }
    for (uint64_t number = 0; number < tickets.size(); ++number) {
      EXPECT_TRUE(rig.proves(tickets[number], number) || cancelled.contains(number))
          << error_in(tickets[number].outcome.get());
    }
  }
}

}  // namespace
}  // namespace grotto::test

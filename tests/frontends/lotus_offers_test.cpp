#include "engine/pretend_machine.h"
#include "frontends/lotus/offers.h"

namespace grotto::test {
namespace {

// One pretend card, whose first test is held up.
class LotusOffers : public testing::Test, public PretendMachine {
 protected:
  LotusOffers() {
    hold("^test of");
    state_.emplace(Config{.log_level = "off"}, Machine{catalog(), devices({48}, Keys::resident)});
    offers_.emplace(*state_);
    for (const ProofKind kind : kProofKinds) {
      const CircuitFit fit = state_->engine.examine({kind, size_});
      state_->readiness.update({kind, size_},
                               [&](KeyFindings& key) { key = {.is_examined = true, .fit = fit}; });
    }
  }
  ~LotusOffers() override { mend(); }

  // Empty if the role offers all its tasks.
  std::string obstacle_to(Lane role) const {
    const lotus::Offer offer = offers_->of(role, size_);
    return offer.withheld.empty() ? "" : offer.withheld.begin()->second;
  }

  void await_obstacle(Lane role, const std::string& words) const {
    await([&] { return obstacle_to(role).find(words) != std::string::npos; });
  }

  void await_offer(Lane role) {
    await([&] {
      offers_->load_winning_key(size_);
      return obstacle_to(role).empty();
    });
  }

  SectorSize size_ = SectorSize::of_registered_proof(0);
  std::optional<ProverState> state_;
  std::optional<lotus::Offers> offers_;
};

TEST_F(LotusOffers, WaitForTheCardsTest) {
  for (const Lane role : kLanes) EXPECT_EQ(obstacle_to(role), "no card has passed its test yet");
  release("^test of");
  for (const Lane role : kLanes) await_offer(role);
}

TEST_F(LotusOffers, AreWithdrawnWhileNoCardIsInService) {
  release("^test of");
  await_offer(Lane::window);
  fail("^test of", Error(Cause::device_full, "out of memory"));
  fail("^quotient", Error(Cause::device, "a launch failed"), 1);
  const Ticket ticket = state_->engine.submit({request(ProofKind::porep, 1, 1)});
  for (const Lane role : kLanes) await_obstacle(role, "waiting for memory");
  mend();
  await_offer(Lane::window);
}

TEST_F(LotusOffers, HaveNoWinningPoStUntilItsKeyIsLoaded) {
  release("^test of");
  await([&] { return obstacle_to(Lane::window).empty(); });
  EXPECT_EQ(obstacle_to(Lane::winning), "its key is being loaded");
  fail("^open winning", Error(Cause::unreadable_key, "its disk is failing"));
  offers_->load_winning_key(size_);
  await_obstacle(Lane::winning, "its disk is failing");
  mend();
  await_offer(Lane::winning);
}

}  // namespace
}  // namespace grotto::test

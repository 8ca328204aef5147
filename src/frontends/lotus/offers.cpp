#include "frontends/lotus/offers.h"

namespace grotto::lotus {
namespace {

bool has_ended(const std::shared_future<Outcome>& load) {
  return load.valid() && load.wait_for(Clock::duration()) == std::future_status::ready;
}

}  // namespace

Offer Offers::of(Lane role, SectorSize size) const {
  const Readiness readiness = state_.judge_readiness();
  Offer offer;
  for (const ProofKind kind : kProofKinds) {
    if (policy_of(kind).lane != role) continue;
    std::string obstacle =
        is_paused(role) ? "the daemon is paused" : readiness.why_not_in_time({kind, size});
    const bool needs_key_on_card = by_kind(kind, {false, false, false, true});
    if (obstacle.empty() && needs_key_on_card) obstacle = why_winning_key_is_not_loaded();
    if (obstacle.empty()) {
      offer.kinds.push_back(kind);
    } else {
      offer.withheld[kind] = obstacle;
    }
  }
  return offer;
}

bool Offers::is_paused(Lane role) const {
  return role == Lane::sealing && state_.engine.status().is_paused;
}

std::string Offers::why_winning_key_is_not_loaded() const {
  const std::scoped_lock lock(mutex_);
  if (!has_ended(winning_load_)) return "its key is being loaded";
  const std::optional<Error>& fault = winning_load_.get().error;
  return fault ? fmt::format("its key cannot be loaded: {}", fault->what()) : "";
}

void Offers::load_winning_key(SectorSize size) {
  const CircuitId id{ProofKind::winning, size};
  const Readiness readiness = state_.judge_readiness();
  std::unique_lock lock(mutex_);
  const bool has_failed = has_ended(winning_load_) && winning_load_.get().error;
  const bool is_unfit = readiness.of(id).state == CircuitReadiness::State::not_ready;
  if (std::exchange(winning_circuit_, id) != id || has_failed || is_unfit) winning_load_ = {};
  if (winning_load_.valid() || !readiness.why_not_in_time(id).empty()) return;
  lock.unlock();

  const std::shared_future<Outcome> load = state_.engine.preload(id).outcome;
  load.wait_for(std::chrono::seconds(1));
  lock.lock();
  winning_load_ = load;
}

}  // namespace grotto::lotus

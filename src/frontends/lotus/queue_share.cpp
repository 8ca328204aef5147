#include "frontends/lotus/queue_share.h"

namespace grotto::lotus {

QueueShare::Room QueueShare::wait_for_room(ProofKind kind, uint64_t bytes,
                                           const CheckCaller& check_caller) {
  // The miner soon asks again for a PoSt that fails, but a failed Commit2 is dear.
  constexpr std::chrono::seconds kPatienceOfPost(30);
  const bool is_sealing = policy_of(kind).lane == Lane::sealing;
  Clock::time_point deadline = Clock::now() + kPatienceOfPost;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    try {
      if (std::optional<Room> room = take_room(kind, bytes)) return std::move(*room);
      // The miner's earlier calls have time limits of their own, so this wait needs none.
      deadline = Clock::now() + kPatienceOfPost;
    } catch (const Error& error) {
      if (error.cause() != Cause::overloaded || (!is_sealing && Clock::now() >= deadline)) throw;
    }
    check_caller();
  }
}

std::optional<QueueShare::Room> QueueShare::take_room(ProofKind kind, uint64_t bytes) {
  const Lane role = policy_of(kind).lane;
  const std::scoped_lock lock(taking_mutex_);
  const uint64_t held = held_[role];
  if (held > 0 && held + bytes > share_of(role)) return std::nullopt;
  return Room{state_.engine.reserve_request(kind, bytes), Tally(held_[role], bytes)};
}

uint64_t QueueShare::share_of(Lane role) const {
  const auto has_role = [&](const auto& miner) { return miner.registrations.contains(role); };
  const uint64_t miners = std::ranges::count_if(state_.lotus.read().miners, has_role);
  return miners > 1 ? state_.engine.queue_limit(role) / miners : UINT64_MAX;
}

}  // namespace grotto::lotus

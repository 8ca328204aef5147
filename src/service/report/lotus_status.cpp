#include "service/report/lotus_status.h"

#include "base/error.h"

namespace grotto {

std::string for_miner(std::string_view name) { return name.empty() ? "" : " for " + quote(name); }

std::vector<std::string> LotusStatus::Miner::troubles() const {
  std::vector<std::string> troubles;
  for (const auto& [role, registration] : registrations) {
    if (registration.is_registered || registration.is_paused) continue;
    troubles.push_back(fmt::format("Lotus {}{} is not registered: {}", role_name(role),
                                   for_miner(name), registration.detail));
  }
  for (const auto& [store, fault] : missing_stores)
    troubles.push_back(fmt::format("the store {}{} is missing: {}", store, for_miner(name), fault));
  return troubles;
}

size_t LotusStatus::unanswered_calls() const {
  size_t count = unclaimed_calls;
  for (const Miner& miner : miners) count += miner.unanswered_calls;
  return count;
}

uint64_t LotusStatus::skipped_sectors() const {
  uint64_t count = 0;
  for (const Miner& miner : miners) count += miner.skipped_sectors;
  return count;
}

MinerBoard::MinerBoard(std::string name, const std::set<Lane>& roles,
                       const std::string& why_unregistered)
    : status_{.name = std::move(name)} {
  for (const Lane role : roles) status_.registrations[role] = {false, why_unregistered};
}

void MinerBoard::update(const std::function<void(LotusStatus::Miner&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(status_);
}

LotusStatus::Miner MinerBoard::read() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

void LotusBoard::show(Miners miners) {
  const std::scoped_lock lock(mutex_);
  miners_ = std::move(miners);
}

void LotusBoard::set_unanswered_calls(uint64_t actor, size_t count) {
  const std::scoped_lock lock(mutex_);
  unanswered_calls_[actor] = count;
}

LotusStatus LotusBoard::read() const {
  const std::scoped_lock lock(mutex_);
  LotusStatus status;
  std::map<uint64_t, size_t> unclaimed = unanswered_calls_;
  for (const auto& board : miners_) {
    LotusStatus::Miner& miner = status.miners.emplace_back(board->read());
    if (miner.actor && miner.registrations.contains(Lane::sealing))
      miner.unanswered_calls = std::exchange(unclaimed[*miner.actor], 0);
  }
  for (const auto& [actor, count] : unclaimed) status.unclaimed_calls += count;
  return status;
}

}  // namespace grotto

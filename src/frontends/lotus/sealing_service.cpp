#include "frontends/lotus/sealing_service.h"

namespace grotto::lotus {

SealingService::SealingService(std::filesystem::path folder, ProverState& state)
    : folder_(std::move(folder)), state_(state) {
  for (JournalEntry& entry : journal_.entries()) calls_of(entry.owner).take_up(std::move(entry));
}

SealingCalls& SealingService::calls_of(uint64_t actor) {
  const std::scoped_lock lock(mutex_);
  return calls_.try_emplace(actor, actor, shared_).first->second;
}

void SealingService::connect(uint64_t actor, const ApiInfo& miner, const LotusConfig& config) {
  calls_of(actor).connect(miner, config);
  const std::scoped_lock lock(mutex_);
  const auto ownerless = calls_.find(JournalEntry::kUnknownOwner);
  if (ownerless != calls_.end() && state_.lotus.read().miners.size() == 1)
    ownerless->second.connect(miner, config);
}

void SealingService::drain() { shared_.is_draining = true; }

void SealingService::close() {
  const Clock::time_point end = Clock::now() + std::chrono::seconds(5);
  for (SealingCalls* calls : all()) calls->close(end);
}

std::vector<SealingCalls*> SealingService::all() {
  const std::scoped_lock lock(mutex_);
  std::vector<SealingCalls*> all;
  all.reserve(calls_.size());
  for (auto& [actor, calls] : calls_) all.push_back(&calls);
  return all;
}

}  // namespace grotto::lotus

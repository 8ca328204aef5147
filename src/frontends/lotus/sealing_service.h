#pragma once

#include "frontends/lotus/sealing_calls.h"

namespace grotto::lotus {

// The journal, and the sealing calls of each miner. A call belongs to the miner's actor and not to
// a table of the configuration, so it outlives any change to those. Any thread may use this class.
class SealingService {
 public:
  // Takes up the calls that are left in the journal.
  SealingService(std::filesystem::path folder, ProverState& state);

  const std::filesystem::path& folder() const { return folder_; }

  SealingCalls& calls_of(uint64_t actor);

  // Says where this actor's results go from now on, and with which limits its calls are proved.
  void connect(uint64_t actor, const ApiInfo& miner, const LotusConfig& config);

  // Starts no more proofs. Those that fail from now on are left for the next process.
  void drain();

  // Gives the results that are ready a moment to reach their miners, and then hangs up.
  void close();

 private:
  std::vector<SealingCalls*> all();

  std::filesystem::path folder_;
  ProverState& state_;
  Journal journal_{folder_};
  SealingCalls::Shared shared_{state_, journal_};
  std::mutex mutex_;
  std::map<uint64_t, SealingCalls> calls_;  // By actor.
};

}  // namespace grotto::lotus

#pragma once

#include <list>

#include "frontends/lotus/call_text.h"
#include "frontends/lotus/journal.h"
#include "frontends/lotus/miner.h"
#include "service/prover_state.h"

namespace grotto::lotus {

// Sees each Commit2 and ProveReplicaUpdate2 through, from its CallID until the miner has its
// result. The miner waits for that for ever, and makes a sector pay dearly for a failure. So a call
// is kept in the journal, and a fault that may pass is tried again instead of being reported.
class SealingCalls {
 public:
  // Takes up the calls that are left in the journal.
  SealingCalls(const Config& config, ProverState& state, const Miner& miner);

  // These return the CallID, whatever goes wrong. `params` is a part of `text`.
  Message accept(ProofKind kind, std::string_view params, CallText text);
  Message accept_only_to_fail(ProofKind kind, SectorId sector, const Error& error);

  // Starts no more proofs. Those that fail from now on are left for the next process.
  void drain();

  // Gives the results that are ready a moment to reach the miner.
  void flush();

 private:
  struct Call {
    JournalEntry entry;
    CallText unsaved_text;  // Only if the journal could not take the parameters in it.
    std::string_view unsaved_params;
    bool is_start_counted = false;
    bool is_busy = false;  // One thread has the call, and only it may touch the other fields.
    Clock::time_point next_try;
    Clock::duration pause{};
    std::optional<Clock::time_point> first_fault;
  };

  enum class Duty : uint8_t { proving, returning };

  Message enlist(Call call);
  bool is_due(const Call& call, Duty duty) const;
  void work(Duty duty, const std::stop_token& stop);
  void report_count() const;

  void try_proving(Call& call);
  CallResult prove(Call& call);
  void handle_fault(Call& call, const Error& error);
  void finish(Call& call, CallResult result);
  bool try_returning(Call& call);

  // Returns whether it worked. If not, the error and its consequence are logged.
  bool write_journal(const Call& call, std::string_view consequence,
                     const std::function<void()>& write) const;

  ProverState& state_;
  const Miner& miner_;
  Clock::duration give_up_after_;
  Journal journal_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Call> calls_;
  std::atomic<bool> is_draining_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace grotto::lotus

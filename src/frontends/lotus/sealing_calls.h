#pragma once

#include <list>

#include "frontends/lotus/call_text.h"
#include "frontends/lotus/fair_mutex.h"
#include "frontends/lotus/journal.h"
#include "frontends/lotus/miner.h"
#include "service/prover_state.h"

namespace grotto::lotus {

// Sees each Commit2 and ProveReplicaUpdate2 of one miner through, from its CallID until the miner
// has its result. The miner waits for that for ever, and makes a sector pay dearly for a failure.
// So a call is kept in the journal, and a fault that may pass is tried again instead of being
// reported.
class SealingCalls {
 public:
  // What all the miners' calls have in common.
  struct Shared {
    ProverState& state;
    Journal& journal;
    FairMutex queue_entrance;  // So that the miners take turns when the engine's queue is full.
    std::atomic<bool> is_draining = false;
  };

  // Until it is connected, it proves one call at a time, gives none up, and keeps the results.
  SealingCalls(uint64_t actor, Shared& shared);

  void connect(const ApiInfo& miner, const LotusConfig& config);

  void take_up(JournalEntry entry);

  // These return the CallID, whatever goes wrong. `params` is a part of `text`.
  Message accept(ProofKind kind, std::string_view params, CallText text);
  Message accept_only_to_fail(ProofKind kind, SectorId sector, const Error& error);

  // Gives the results that are ready until `end` to reach the miner, and then hangs up.
  void close(Clock::time_point end);

 private:
  struct Call {
    JournalEntry entry;
    CallText unsaved_text;  // Only if the journal could not take the parameters in it.
    std::string_view unsaved_params;
    std::shared_ptr<const HeldCall> held;  // Until it has a result.
    bool is_start_counted = false;
    bool is_busy = false;  // One thread has the call, and only it may touch the other fields.
    Clock::time_point next_try;
    Clock::duration pause{};
    std::optional<Clock::time_point> first_fault;

    bool is_cancelled() const { return held && held->is_cancelled; }
  };

  enum class Duty : uint8_t { proving, returning };

  Call new_call(ProofKind kind, SectorId sector) const;
  JobTag tag_of(const JournalEntry& entry) const;
  Message enlist(Call call);
  bool is_due(const Call& call, Duty duty) const;
  void start_thread(Duty duty);
  void work(Duty duty, const std::stop_token& stop);
  void report_count() const;

  void try_proving(Call& call);
  CallResult prove(Call& call);
  Ticket submit_in_turn(const Call& call, uint64_t input_size);
  Ticket submit(const Call& call, uint64_t input_size);
  void handle_fault(Call& call, const Error& error);
  void finish(Call& call, CallResult result);
  bool try_returning(Call& call, const Miner& miner);

  // Returns whether it worked. If not, the error and its consequence are logged.
  bool write_journal(const Call& call, std::string_view consequence,
                     const std::function<void()>& write) const;

  uint64_t actor_;
  Shared& shared_;
  ProverState& state_ = shared_.state;
  Journal& journal_ = shared_.journal;
  std::atomic<Clock::duration> give_up_after_ = Clock::duration::max();
  std::mutex place_at_entrance_;  // A miner has one, however many calls it has.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<Miner> miner_;
  size_t most_being_proved_ = 1;
  size_t being_proved_ = 0;
  std::list<Call> calls_;
  std::vector<std::jthread> threads_;
};

}  // namespace grotto::lotus

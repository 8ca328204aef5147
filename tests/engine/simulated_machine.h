#pragma once

#include "engine/pretend_device.h"
#include "engine/settings.h"
#include "engine/tasks/task.h"

namespace grotto::test {

inline CircuitId circuit_of(ProofKind kind) { return {kind, SectorSize::of_registered_proof(0)}; }

// A host and some cards, whose keys and witnesses have sizes but no contents. It does a task's work
// at once, with no threads or arithmetic.
class SimulatedMachine {
 public:
  struct Card {
    uint64_t size;
    uint64_t used = 0;
    uint64_t neighbours = 0;  // Held by another process.
  };

  SimulatedMachine(const EngineSettings& settings, const std::vector<uint64_t>& card_sizes,
                   Keys keys);

  static uint64_t witness_size(ProofKind kind) {
    return by_kind(kind, {100 * kMiB, 100 * kMiB, 4 * kGiB, 10 * kMiB});
  }

  // Fills in the task's outputs. Throws if a card is full, or a proof's sums have been spoilt.
  void perform(Task& task);

  const EngineSettings settings;
  std::vector<Card> cards;
  std::vector<DeviceInfo> devices;
  HostLedger ledger{settings.host_budget, /*keys_live_on_host=*/false};

 private:
  void perform(Task& task, work::OpenFiles& work);
  void perform(Task& task, work::TestDevice& work);
  void perform(Task& task, work::Load& work);
  static void perform(Task& task, work::Decode& work);
  static void perform(Task& task, work::MakeWitness& work);
  static void perform(Task& task, work::Verify& work);
  static void perform(Task& task, work::ShrinkCopy& work);
  static void perform(Task& task, work::GrowCopy& work);
  static void perform(Task& task, work::Unload& work);
  static void perform(Task& task, work::SumQuotient& work);
  static void perform(Task& task, work::SumWitnesses& work);

  Keys keys_;
};

}  // namespace grotto::test

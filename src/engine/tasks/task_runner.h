#pragma once

#include "engine/devices/devices.h"
#include "engine/keys/catalog.h"
#include "engine/keys/key_choice.h"
#include "engine/tasks/task.h"

namespace grotto {

// Does the work of each kind of task, on the calling thread and outside the engine's lock. It keeps
// nothing from one task to the next.
class TaskRunner {
 public:
  TaskRunner(Catalog catalog, Backends backends, const EngineSettings& settings, HostLedger& ledger,
             Observers& observers);

  std::vector<DeviceInfo> devices() const { return describe(backends_); }
  uint64_t free_bytes(size_t device) const;  // Zero if it cannot tell.
  CircuitFit examine(const CircuitId& id) const;
  KeyFile open_plain_key(const CircuitId& id, const Circuit& circuit) const;
  KeyChoice choose_form(const CircuitId& id, const Circuit& circuit, const VerifyingKey& key) const;

  // Fills in the task's outputs, and never throws.
  void run(Task& task) const;

 private:
  void perform(Task& task, work::Decode& work) const;
  void perform(Task& task, work::OpenFiles& work) const;
  void perform(Task& task, work::MakeWitness& work) const;
  void perform(Task& task, work::Verify& work) const;
  static void perform(Task& task, work::ShrinkCopy& work);
  void perform(Task& task, work::TestDevice& work) const;
  void perform(Task& task, work::Load& work) const;
  void perform(Task& task, work::GrowCopy& work) const;
  static void perform(Task& task, work::Unload& work);
  void perform(Task& task, work::SumQuotient& work) const;
  void perform(Task& task, work::SumWitnesses& work) const;

  void report_damaged_key(const Task& task) const;
  Progress load_progress(Task& task) const;
  void report(const Task& task, const Span& span, bool is_device_work = false) const;

  Catalog catalog_;
  Backends backends_;
  EngineSettings settings_;
  HostLedger& ledger_;
  Observers& observers_;
};

}  // namespace grotto

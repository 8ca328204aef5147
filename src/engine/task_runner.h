#pragma once

#include <map>
#include <mutex>

#include "engine/catalog.h"
#include "engine/state.h"

namespace grotto {

// Does the work of each kind of task, on the calling thread and outside the engine's lock.
class TaskRunner {
 public:
  TaskRunner(Catalog catalog, Backends backends, const EngineSettings& settings,
             const Observers& observers);

  std::vector<DeviceInfo> devices() const;
  const std::vector<KeyPools>& pools() const { return pools_; }
  uint64_t free_bytes(size_t device) const;  // Zero if it cannot tell.

  TaskResult run(const Task& task);

 private:
  struct CacheEntry {
    std::mutex compiling;
    std::unique_ptr<CompiledCircuit> circuit;
  };

  void prepare(const Task& task);
  const CompiledCircuit& compiled(const Task& task, const CircuitId& id);
  void load(const Task& task);
  TaskResult evaluate(const Task& task);
  TaskResult check(const Task& task);
  static void verify_partition(const Task& task);

  void report(const Task& task, StageRecord record) const;
  void timed(const Task& task, std::string_view stage, const std::function<void()>& work) const;

  Catalog catalog_;
  Backends backends_;
  EngineSettings settings_;
  std::vector<KeyPools> pools_;
  const Observers& observers_;
  std::map<CircuitId, CacheEntry> circuits_;  // Has all its entries from the start.
};

}  // namespace grotto

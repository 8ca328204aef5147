#pragma once

#include <map>
#include <mutex>

#include "engine/catalog.h"
#include "engine/state.h"

namespace grotto {

// Does the work of each kind of task, on the calling thread and outside the engine's lock.
class TaskRunner {
 public:
  TaskRunner(Catalog catalog, std::vector<std::unique_ptr<Backend>> backends,
             const EngineSettings& settings, const Observers& observers);

  std::vector<DeviceInfo> devices() const;

  TaskResult run(const Task& task);

 private:
  struct CacheEntry {
    std::mutex compiling;
    std::unique_ptr<CompiledCircuit> circuit;
  };

  void prepare(const Task& task);
  const CompiledCircuit& compiled(const Task& task, const CircuitId& id);
  void load(const Task& task);
  Clock::duration evaluate(const Task& task);
  static void verify_partition(const Task& task);

  void report(const Task& task, StageRecord record) const;
  void timed(const Task& task, std::string_view stage, const std::function<void()>& work) const;

  Catalog catalog_;
  std::vector<std::unique_ptr<Backend>> backends_;
  EngineSettings settings_;
  std::vector<KeyPools> pools_;
  const Observers& observers_;
  std::map<CircuitId, CacheEntry> circuits_;  // Has all its entries from the start.
};

}  // namespace grotto

#pragma once

#include "base/process_memory.h"
#include "engine/engine.h"
#include "engine/timeline.h"
#include "server/config.h"
#include "server/denials.h"
#include "server/history.h"
#include "server/job_registry.h"
#include "server/log.h"
#include "server/metrics.h"

namespace grotto {

// The engine and all that watches it: what the gRPC and HTTP front ends share.
struct ProverState {
  explicit ProverState(const Config& config);

  Snapshot snapshot() const;

  Clock::time_point start = Clock::now();
  EngineSettings settings;
  PeakMemory peak_memory;
  Log log;
  Metrics metrics;
  Denials denials{log, metrics};
  Timeline timeline;
  History history;
  JobRegistry registry;
  Engine engine;
};

}  // namespace grotto

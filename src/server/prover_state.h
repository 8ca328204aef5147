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

// What the engine works with.
struct Machine {
  Catalog catalog;
  Backends devices;

  static Machine of(const Config& config);
};

// The engine and all that watches it: what the gRPC and HTTP front ends share.
struct ProverState {
  ProverState(const Config& config, Machine machine);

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

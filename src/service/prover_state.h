#pragma once

#include "base/os/process_memory.h"
#include "engine/engine.h"
#include "engine/timeline.h"
#include "service/config/config.h"
#include "service/held_calls.h"
#include "service/net/gate.h"
#include "service/net/listener.h"
#include "service/report/history.h"
#include "service/report/log.h"
#include "service/report/metrics.h"
#include "service/report/recent_jobs.h"

namespace grotto {

// What the engine works with.
struct Machine {
  Catalog catalog;
  Backends devices;

  static Machine of(const Config& config);
};

// The engine and all that watches it: what the front ends share.
struct ProverState {
  ProverState(const Config& config, Machine machine);

  Snapshot snapshot() const;

  // Unlike a snapshot, it asks nothing of the GPUs' driver.
  Readiness judge_readiness() const { return readiness.judge(engine.status()); }

  void set_gates(const Config& config);

  // Has a listener's faults logged, and counted against the daemon's health.
  Listener::OnFault listener_watch();

  // For a request that never became a job, so that the engine cannot tell its observers.
  void report_refusal(const JobTag& request, const Error& error);
  void report_refusal_without_kind(const std::string& label, const std::string& caller,
                                   const Error& error);

  Clock::time_point start = Clock::now();
  std::chrono::system_clock::time_point start_date = std::chrono::system_clock::now();
  EngineSettings settings;
  PeakMemory peak_memory;
  Log log;
  Metrics metrics;
  Denials denials{log, metrics};
  Gate grpc_gate{denials};
  Gate status_gate{denials};
  Timeline timeline;
  History history;
  RecentJobs recent_jobs;
  HeldCalls held_calls;
  LotusBoard lotus;
  ReadinessBoard readiness;
  Engine engine;
};

}  // namespace grotto

#include "service/report/metrics.h"

#include <malloc.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "api/kind_labels.h"
#include "base/os/process_memory.h"
#include "service/build_info.h"
#include "service/report/miner_labels.h"

namespace grotto {
namespace {

using prometheus::Labels;

Labels labels_of(ProofKind kind) { return {{"proof_kind", metric_label(kind)}}; }

// The results of a request that was not proved. Each such request has exactly one.
constexpr std::array kUnprovedResults{"failed", "cancelled", "timed_out", "refused"};

Labels labels_of(ProofKind kind, std::string_view result) {
  return {{"proof_kind", metric_label(kind)}, {"result", std::string(result)}};
}

Labels labels_without_kind() { return {{"proof_kind", kUnknownLabel}, {"result", "refused"}}; }

Labels labels_of(const std::string& miner, ProofKind kind, std::string_view result) {
  Labels labels = labels_of(kind, result);
  labels["miner"] = miner;
  return labels;
}

// From a WinningPoSt, which has 30 s, to a PoRep at the end of a long queue.
prometheus::Histogram::BucketBoundaries proof_time_bounds() {
  return {0.25, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600};
}

Labels labels_of(Denial denial) {
  return {{"reason", denial == Denial::address ? "address" : "token"}};
}

Labels labels_of(unsigned device_number) { return {{"device", std::to_string(device_number)}}; }

Labels labels_of(unsigned device_number, Fault fault) {
  Labels labels = labels_of(device_number);
  labels["fault"] = std::array{"error", "wrong_proof", "stall"}.at(static_cast<size_t>(fault));
  return labels;
}

prometheus::Family<prometheus::Counter>& counter(prometheus::Registry& registry, const char* name,
                                                 const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

// The count is 0 if no descriptor is left with which to list the open ones.
size_t count_entries(const char* folder) {
  std::error_code unreadable;
  return std::distance(std::filesystem::directory_iterator(folder, unreadable), {});
}

uint64_t resident_bytes() {
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

// Unlike resident memory, this leaves out what malloc keeps for reuse, so a small leak shows.
uint64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void set_gauge(prometheus::Registry& registry, const char* name, const char* help, double value,
               const Labels& labels = {}) {
  prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels).Set(value);
}

void add_readiness(prometheus::Registry& registry, const Readiness& readiness) {
  const auto set = [&](const char* name, const char* help, bool holds, const Labels& labels = {}) {
    set_gauge(registry, name, help, holds ? 1 : 0, labels);
  };
  set("grotto_ready", "1 if /readyz says so.", readiness.is_ready());
  set("grotto_paused", "1 if new sealing jobs are refused because of a pause.",
      readiness.is_paused);
  set("grotto_on_cpu", "1 if no GPU is in use.", !readiness.why_on_cpu.empty());
  set("grotto_development_keys", "1 if keys that the chain rejects are allowed.",
      readiness.allows_development_keys);
  for (const CircuitReadiness& circuit : readiness.circuits) {
    if (!circuit.is_expected) continue;
    set("grotto_circuit_ready", "1 if a job for this circuit would be proved.",
        circuit.state == CircuitReadiness::State::ready, {{"circuit", circuit.id.name()}});
  }
}

// The series without a miner_name are for a miner that has none, and for unclaimed calls.
void add_lotus_series(prometheus::Registry& registry, const LotusStatus& lotus) {
  std::map<std::string, LotusStatus::Miner> by_name{{"", {}}};
  for (const LotusStatus::Miner& miner : lotus.miners) by_name[miner.name] = miner;
  by_name[""].unanswered_calls += lotus.unclaimed_calls;
  for (const auto& [name, miner] : by_name) {
    const Labels labels = name.empty() ? Labels() : Labels{{"miner_name", name}};
    for (const auto& [role, registration] : miner.registrations) {
      Labels with_role = labels;
      with_role["role"] = role_name(role);
      set_gauge(registry, "grotto_lotus_registered",
                "1 if the Lotus miner has this worker enabled in this role.",
                registration.is_registered ? 1 : 0, with_role);
    }
    set_gauge(registry, "grotto_lotus_unanswered_calls",
              "Sealing calls whose result the Lotus miner lacks.",
              static_cast<double>(miner.unanswered_calls), labels);
    set_gauge(registry, "grotto_lotus_missing_stores",
              "Folders of lotus.stores that cannot be read.",
              static_cast<double>(miner.missing_stores.size()), labels);
    counter(registry, "grotto_lotus_skipped_sectors_total",
            "Sectors left out of a WindowPoSt for Lotus.")
        .Add(labels)
        .Increment(static_cast<double>(miner.skipped_sectors));
  }
}

std::vector<prometheus::MetricFamily> series_of(const Snapshot& snapshot) {
  prometheus::Registry registry;
  const auto set = [&](const char* name, const char* help, auto value, const Labels& labels = {}) {
    set_gauge(registry, name, help, static_cast<double>(value), labels);
  };
  add_readiness(registry, snapshot.readiness);

  set("grotto_build_info", "Always 1. The labels say which Grotto this is.", 1,
      {{"version", build_version()}, {"commit", build_commit()}});
  set("cuzk_uptime_seconds", "Seconds since the daemon started.", to_seconds(snapshot.uptime));
  set("cuzk_queue_depth", "Jobs that have not started.", snapshot.count_jobs({}, false));
  set("cuzk_running_jobs", "Jobs that have started.", snapshot.count_jobs({}, true));
  set("cuzk_gpu_workers", "Partitions of one lane that the devices can hold at once.",
      snapshot.devices.size() * snapshot.settings.partitions_per_device);
  for (const ProofKind kind : kProofKinds) {
    set("grotto_queued_jobs", "Jobs that have not started.", snapshot.count_jobs(kind, false),
        labels_of(kind));
  }

  set("grotto_host_budget_bytes", "The host memory budget.", snapshot.engine.host_budget);
  set("grotto_host_reserved_bytes", "How much of the budget is reserved.",
      snapshot.engine.host_reserved);
  set("grotto_host_memory_bytes", "Anonymous and pinned memory in use.", host_memory_in_use());
  set("grotto_host_memory_peak_bytes", "The most that has been in use.", snapshot.peak_host_bytes);
  set("grotto_heap_bytes", "Allocated on the heap and not yet freed.", heap_bytes());
  set("process_resident_memory_bytes", "Resident memory, mapped files included.", resident_bytes());
  set("process_threads", "Threads.", count_entries("/proc/self/task"));
  set("process_open_fds", "Open file descriptors.", count_entries("/proc/self/fd"));
  set("process_max_fds", "The limit on open file descriptors.", sysconf(_SC_OPEN_MAX));
  for (const DeviceStatus& device : snapshot.devices) {
    set("grotto_device_free_bytes", "Free GPU memory.", device.free_bytes,
        labels_of(device.ordinal));
    set("grotto_device_in_service", "1 if the device is fit to be given work.",
        device.service == Service::serving, labels_of(device.ordinal));
    set("grotto_device_paused", "1 if an operator has paused the device.", device.is_paused,
        labels_of(device.ordinal));
    set("grotto_device_info", "Always 1. The labels say which card the device is.", 1,
        {{"device", std::to_string(device.ordinal)},
         {"name", device.name},
         {"pci_address", device.pci_address},
         {"uuid", device.uuid}});
  }
  for (const auto& key : snapshot.engine.keys) {
    set("grotto_key_bytes", "Memory held by a key and the work done with it.", key_bytes(key),
        {{"circuit", key.circuit.name()},
         {"device", std::to_string(snapshot.devices.at(key.device).ordinal)}});
  }
  add_lotus_series(registry, snapshot.lotus);
  counter(registry, "grotto_log_lines_dropped_total",
          "Lines lost while the log was not being read.")
      .Add({})
      .Increment(static_cast<double>(snapshot.dropped_log_lines));
  return registry.Collect();
}

}  // namespace

struct Metrics::Families {
  using Counters = prometheus::Family<prometheus::Counter>;

  prometheus::Registry registry;
  prometheus::Counter& all_completed =
      counter(registry, "cuzk_proofs_completed_total", "Proofs returned.").Add({});
  prometheus::Counter& all_failed =
      counter(registry, "cuzk_proofs_failed_total", "Jobs that failed.").Add({});
  Counters& completed = counter(registry, "cuzk_proofs_completed", "Proofs returned, by kind.");
  Counters& failed = counter(registry, "cuzk_proofs_failed", "Jobs that failed, by kind.");
  Counters& cancelled =
      counter(registry, "grotto_jobs_cancelled_total", "Jobs cancelled or abandoned.");
  Counters& refused =
      counter(registry, "grotto_jobs_refused_total", "Requests that found the queue full.");
  Counters& unproved = counter(registry, "grotto_jobs_unproved_total",
                               "Requests that failed, were cancelled, timed out or were refused.");
  Counters& by_miner =
      counter(registry, "grotto_miner_jobs_total", "Requests by their miner and their result.");
  MinerLabels miners;
  Counters& denied = counter(registry, "grotto_access_denied_total",
                             "Callers turned away for their address or their token.");
  Counters& retries =
      counter(registry, "grotto_retries_total", "Failures on a device that were tried again.");
  Counters& faults = counter(registry, "grotto_device_faults_total",
                             "Errors, wrong proofs and stalls on a device.");
  Counters& busy = counter(registry, "grotto_device_busy_seconds_total",
                           "Time that partitions spent on a device.");
  Counters& bus = counter(registry, "grotto_device_bus_bytes_total",
                          "Witnesses and streamed bases sent to a device for proofs.");
  prometheus::Family<prometheus::Summary>& durations = prometheus::BuildSummary()
                                                           .Name("cuzk_proof_duration_seconds")
                                                           .Help("From request to proof.")
                                                           .Register(registry);
  prometheus::Family<prometheus::Histogram>& proof_times = prometheus::BuildHistogram()
                                                               .Name("grotto_proof_seconds")
                                                               .Help("From request to proof.")
                                                               .Register(registry);
  prometheus::Family<prometheus::Histogram>& stages = prometheus::BuildHistogram()
                                                          .Name("grotto_stage_seconds")
                                                          .Help("Time in each stage.")
                                                          .Register(registry);
};

uint64_t Metrics::Totals::sum(const std::map<ProofKind, uint64_t>& counts) {
  uint64_t total = 0;
  for (const auto& [kind, count] : counts) total += count;
  return total;
}

Metrics::Metrics(DeviceNumbers device_numbers)
    : device_numbers_(std::move(device_numbers)), families_(std::make_unique<Families>()) {
  // Start every series at 0, or Prometheus would not see its first event as an increase.
  for (const ProofKind kind : kProofKinds) {
    for (auto* family :
         {&families_->completed, &families_->failed, &families_->cancelled, &families_->refused}) {
      family->Add(labels_of(kind));
    }
    for (const char* result : kUnprovedResults) families_->unproved.Add(labels_of(kind, result));
    families_->durations.Add(labels_of(kind), prometheus::Summary::Quantiles{});
    families_->proof_times.Add(labels_of(kind), proof_time_bounds());
    families_->by_miner.Add(labels_of(kUnknownLabel, kind, "proved"));
  }
  families_->unproved.Add(labels_without_kind());
  for (const Denial denial : {Denial::address, Denial::token})
    families_->denied.Add(labels_of(denial));
  for (const unsigned device : device_numbers_) {
    families_->retries.Add(labels_of(device));
    for (const Fault fault : {Fault::error, Fault::wrong_proof, Fault::stall})
      families_->faults.Add(labels_of(device, fault));
  }
}

Metrics::~Metrics() = default;

void Metrics::stage_ended(const StageRecord& record) {
  const prometheus::Histogram::BucketBoundaries bounds{0.003, 0.01, 0.03, 0.1, 0.3, 1,
                                                       3,     10,   30,   100, 300};
  Labels labels = labels_of(record.job.kind);
  labels["stage"] = record.span.stage;
  families_->stages.Add(labels, bounds).Observe(record.span.seconds());
  if (!record.device) return;
  const Labels device = labels_of(device_numbers_.at(*record.device));
  if (record.span.stage == stage::kDevice)
    families_->bus.Add(device).Increment(static_cast<double>(record.bus_bytes));
  if (record.is_device_work) families_->busy.Add(device).Increment(record.span.seconds());
}

void Metrics::retried(const JobTag& /*job*/, size_t device, const Error& /*error*/) {
  families_->retries.Add(labels_of(device_numbers_.at(device))).Increment();
}

void Metrics::job_ended(const JobTag& job, const Outcome& outcome) {
  count_for_miner(job, outcome.result_name());
  const Labels labels = labels_of(job.kind);
  if (outcome.status != Outcome::Status::completed)
    families_->unproved.Add(labels_of(job.kind, outcome.result_name())).Increment();
  switch (outcome.status) {
    case Outcome::Status::completed:
      families_->all_completed.Increment();
      families_->completed.Add(labels).Increment();
      families_->durations.Add(labels, prometheus::Summary::Quantiles{})
          .Observe(to_seconds(outcome.timings.total));
      families_->proof_times.Add(labels, proof_time_bounds())
          .Observe(to_seconds(outcome.timings.total));
      break;
    case Outcome::Status::failed:
      families_->all_failed.Increment();
      families_->failed.Add(labels).Increment();
      break;
    case Outcome::Status::cancelled:
      families_->cancelled.Add(labels).Increment();
      break;
  }
}

void Metrics::device_faulted(size_t device, Fault fault) {
  families_->faults.Add(labels_of(device_numbers_.at(device), fault)).Increment();
}

void Metrics::count_refusal(const JobTag& request, Cause cause) {
  count_for_miner(request, "refused");
  families_->unproved.Add(labels_of(request.kind, "refused")).Increment();
  if (cause == Cause::overloaded) families_->refused.Add(labels_of(request.kind)).Increment();
}

void Metrics::count_refusal_without_kind() {
  families_->unproved.Add(labels_without_kind()).Increment();
}

// A miner's other series start at 0 with its first, so that Prometheus sees its first failure.
void Metrics::count_for_miner(const JobTag& job, std::string_view result) {
  const std::string miner = families_->miners.label_for(job);
  for (const ProofKind kind : kProofKinds) {
    families_->by_miner.Add(labels_of(miner, kind, "proved"));
    for (const char* other : kUnprovedResults)
      families_->by_miner.Add(labels_of(miner, kind, other));
  }
  families_->by_miner.Add(labels_of(miner, job.kind, result)).Increment();
}

void Metrics::count_denial(Denial denial) { families_->denied.Add(labels_of(denial)).Increment(); }

Metrics::Totals Metrics::totals() const {
  Totals totals{.refused_without_kind =
                    static_cast<uint64_t>(families_->unproved.Add(labels_without_kind()).Value())};
  for (const ProofKind kind : kProofKinds) {
    totals.completed[kind] =
        static_cast<uint64_t>(families_->completed.Add(labels_of(kind)).Value());
    totals.failed[kind] = static_cast<uint64_t>(families_->failed.Add(labels_of(kind)).Value());
    for (const char* result : kUnprovedResults) {
      totals.unproved[kind][result] =
          static_cast<uint64_t>(families_->unproved.Add(labels_of(kind, result)).Value());
    }
  }
  return totals;
}

std::string Metrics::render(const Snapshot& snapshot) const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->registry.Collect()) +
         serializer.Serialize(series_of(snapshot));
}

}  // namespace grotto

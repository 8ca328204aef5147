#include "base/os/machine_limits.h"
#include "base/os/process_memory.h"
#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "engine/engine.h"
#include "engine/timeline.h"
#include "groth16/proof.h"
#include "service/config/foreign_variables.h"

namespace grotto::cli {
namespace {

class ProgressDisplay final : public Observer {
 public:
  void key_load_progressed(uint64_t done, uint64_t total) override {
    bar_.show("loading the key", done, total);
  }
  void retried(const JobTag& /*job*/, size_t /*device*/, const Error& error) override {
    fmt::print(stderr, "warning: trying again: {}\n", error.what());
  }
  void service_changed(size_t /*device*/, const DeviceStatus& status) override {
    if (status.service == Service::out) fmt::print(stderr, "warning: {}\n", status.describe());
  }
  void warned(const std::string& message) override { fmt::print(stderr, "warning: {}\n", message); }
  void partition_proved(const JobTag& /*job*/, size_t done, size_t total) override {
    bar_.show("proving", done, total);
  }

  void finish() { bar_.clear(); }

 private:
  ProgressBar bar_;
};

// Seconds in each stage, summed over the partitions, in the order that the stages first ended.
Report stage_totals(const std::vector<StageRecord>& records) {
  Report totals = Report::object();
  for (const StageRecord& record : records) {
    const std::string name(record.span.stage);
    if (name == stage::kQueue || name == stage::kUpload || name == stage::kDevice) continue;
    totals[name] = totals.value(name, 0.0) + record.span.seconds();
  }
  return totals;
}

// How long the job would have taken with its circuit compiled and its key loaded.
double seconds_with_key_loaded(const std::vector<StageRecord>& records, const Outcome& outcome) {
  double waited = 0;
  Clock::time_point witnesses_ready;
  Clock::time_point key_ready;
  for (const StageRecord& record : records) {
    const Span& span = record.span;
    if (span.stage == stage::kCompile) waited += span.seconds();
    if (span.stage == stage::kWitness) witnesses_ready = std::max(witnesses_ready, span.end);
    if (span.stage == stage::kLoadKey && key_ready == Clock::time_point()) key_ready = span.end;
  }
  return to_seconds(outcome.timings.total) - waited -
         std::max(0.0, to_seconds(key_ready - witnesses_ready));
}

struct Meters {
  Clock::time_point start = Clock::now();
  PeakMemory peak;
};

struct Prove {
  InputOptions input;
  std::string output;
  KeyOptions keys;
  DeviceOptions devices;
  VramOption vram;
  bool json = false;

  void declare(Command command) {
    input.declare(command);
    command.required("-o,--output", output, "Where to write the proof");
    keys.declare(command);
    devices.declare(command);
    vram.declare(command);
    command.flag("--json", json, kJsonHelp);
  }

  // Before the work, so that a finished proof is not lost to a mistyped path.
  void check_output() const {
    std::error_code missing;
    if (std::filesystem::equivalent(input.path, output, missing))
      throw bad_input("{}: the proof would replace the input", output);
    in_context(output, [&] { const OutputFile trial(output, 1, OutputFile::IfPresent::replace); });
  }

  void run() const {
    const Meters meters;
    for (const std::string& line : ignored_variables()) fmt::print(stderr, "warning: {}\n", line);
    check_output();
    Request request = input.read();
    Timeline timeline;
    ProgressDisplay progress;
    EngineSettings settings{.host_budget = memory_limit(), .witness_workers = 16};
    vram.apply(settings);
    Engine engine(Catalog::filecoin(keys.directory()), open_devices(devices.choice()), settings,
                  {&timeline, &progress});

    const Outcome outcome =
        engine
            .submit(
                {.request = std::move(request), .label = input.path, .origin = {"grotto prove"}})
            .outcome.get();
    const DeviceStatus best = std::ranges::min(engine.status().devices, {}, &DeviceStatus::service);
    const auto conclude = [&] {
      progress.finish();
      save(outcome);
      report(outcome, timeline, best.name, meters);
    };
    engine.stop({}) ? conclude() : exit_after(conclude);
  }

  void save(const Outcome& outcome) const {
    if (outcome.error) {
      const Cause cause = outcome.error->cause();
      const bool is_inputs_fault = cause == Cause::bad_input || cause == Cause::unsupported;
      throw Error(cause, "{}{}", is_inputs_fault ? input.path + ": " : "", outcome.error->what());
    }
    in_context(output, [&] { write_file(output, outcome.proof); });
    input.print_warnings(outcome.warnings);
  }

  void report(const Outcome& outcome, const Timeline& timeline, const std::string& device,
              const Meters& meters) const {
    const Report stages = stage_totals(timeline.records());
    const double proving = seconds_with_key_loaded(timeline.records(), outcome);
    const size_t partitions = outcome.proof.size() / Proof::kSize;
    if (json) {
      print_json({{"device", device},
                  {"key_form", form_name(outcome.key_form)},
                  {"partitions", partitions},
                  {"proof_bytes", outcome.proof.size()},
                  {"stage_seconds", stages},
                  {"seconds_with_key_loaded", proving},
                  {"total_seconds", seconds_since(meters.start)},
                  {"peak_host_bytes", meters.peak.bytes()}});
      return;
    }
    fmt::print("Proved and verified {} partition{} on {}{}: {} bytes in {}\n", partitions,
               partitions == 1 ? "" : "s", device,
               by_form<std::string_view>(outcome.key_form, "", ", with the derived key"),
               outcome.proof.size(), output);
    for (const auto& entry : stages.items())
      fmt::print("  {:<10}{:8.3f} s\n", entry.key(), entry.value().get<double>());
    fmt::print(
        "{:.2f} s with the key loaded, {:.2f} s in all (stages overlap); {} of host memory\n",
        proving, seconds_since(meters.start), format_size(meters.peak.bytes()));
  }
};

}  // namespace

void add_prove(Command parent) {
  parent.add<Prove>("prove", "Make one proof, verify it and write it");
}

}  // namespace grotto::cli

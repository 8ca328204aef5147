#include <fmt/ranges.h>

#include <set>
#include <thread>

#include "base/error.h"
#include "cli/bench/soak_gauges.h"
#include "cli/bench/soak_jobs.h"
#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/report.h"

namespace grotto::cli {
namespace {

constexpr auto kBetweenReadings = std::chrono::milliseconds(50);
constexpr size_t kBaselineReadings = 5;

void print_soak(const SoakResult& result, const Gauges& gauges, double seconds) {
  fmt::print("{} proved, {} cancelled, {} rejected as invalid and {} not accepted, in {:.1f} s\n\n",
             result.endings.at("proved"), result.endings.at("cancelled"),
             result.endings.at("rejected"), result.endings.at("not_accepted"), seconds);
  constexpr auto kRow = "{:<38}{:>14}{:>14}{:>12}\n";
  fmt::print(kRow, "", "baseline", "at the end", "slack");
  for (const Gauge& gauge : gauges.all()) {
    fmt::print(kRow, gauge.series, gauge.format(gauge.baseline), gauge.format(gauge.last),
               gauge.format(gauge.slack));
  }
  if (result.faults.empty())
    fmt::print("\nEvery accepted job was answered, and the daemon is back at its baseline.\n");
}

Report describe_soak(const SoakResult& result, const Gauges& gauges, double seconds) {
  Report report{{"ok", result.faults.empty()},
                {"seconds", seconds},
                {"endings", result.endings},
                {"faults", result.faults}};
  for (const Gauge& gauge : gauges.all()) {
    report["gauges"][gauge.series] = {
        {"baseline", gauge.baseline}, {"end", gauge.last}, {"slack", gauge.slack}};
  }
  return report;
}

struct Soak {
  SharedClient client;
  uint64_t count = 1000;
  std::optional<uint64_t> sealing_count;
  uint64_t concurrency = 8;
  uint64_t seed = 0;
  uint64_t timeout_seconds = 1800;
  uint64_t settle_seconds = 30;
  bool json = false;

  std::set<CircuitId> circuits;

  void declare(Command command) {
    command.option("-c,--count", count, "How many jobs [1000]");
    command.option("--sealing", sealing_count, "How many are PoRep or SnapDeals [one in 100]");
    command.option("-j,--concurrency", concurrency, "How many at once [8]");
    command.option("--seed", seed, "Each seed gives other inputs, in another order [0]");
    command.option("--timeout", timeout_seconds, "Seconds to wait for each answer [1800]");
    command.option("--settle", settle_seconds, "Seconds to wait for the baseline at the end [30]");
    command.flag("--json", json, kJsonHelp);
  }

  void check_flags() const {
    check_range("--count", count, 1, 10'000'000);
    check_range("--sealing", sealing_count.value_or(0), 0, count);
    check_range("--concurrency", concurrency, 1, 256);
    check_range("--timeout", timeout_seconds, 1, 86'400);
    check_range("--settle", settle_seconds, 0, 86'400);
  }

  // With the keys unloaded, so that readings do not depend on which ones the daemon chose to keep.
  // A cancelled partition holds its key until the device is done with it.
  std::string metrics_at_rest() const {
    const Clock::time_point give_up = Clock::now() + *client->timeout;
    for (;;) {
      std::this_thread::sleep_for(kBetweenReadings);
      try {
        for (const CircuitId& id : circuits) client->evict(id.name());
        return client->metrics();
      } catch (const Error& error) {
        if (error.cause() != Cause::overloaded || Clock::now() > give_up) throw;
      }
    }
  }

  // The least of several readings, since connections and threads take a moment to end.
  Gauges take_baseline() const {
    Gauges gauges(metrics_at_rest(), count);
    for (size_t i = 1; i < kBaselineReadings; ++i) {
      gauges.read(metrics_at_rest());
      gauges.lower_baseline();
    }
    return gauges;
  }

  void await_baseline(Gauges& gauges, std::vector<std::string>& faults) const {
    try {
      gauges.read(metrics_at_rest());
      const Clock::time_point give_up = Clock::now() + std::chrono::seconds(settle_seconds);
      while (!gauges.have_returned() && Clock::now() < give_up) gauges.read(metrics_at_rest());
    } catch (const Error& error) {
      faults.push_back(fmt::format("the daemon did not come to rest: {}", error.what()));
      return;
    }
    for (const Gauge& gauge : gauges.all()) {
      if (gauge.has_returned()) continue;
      faults.push_back(fmt::format("{} did not return to its baseline: it went from {} to {}",
                                   gauge.series, gauge.format(gauge.baseline),
                                   gauge.format(gauge.last)));
    }
  }

  void run() {
    check_flags();
    client->timeout = std::chrono::seconds(timeout_seconds);
    const auto jobs = plan_soak(count, sealing_count.value_or(count / 100), seed);
    const auto warm_up = plan_warm_up(jobs);
    for (const SoakJob& job : warm_up) circuits.insert(job.circuit());

    Gauges gauges(client->metrics(), count);  // A missing one is reported before any long work.
    SoakSender sender(*client, concurrency);
    if (const auto faults = sender.send(warm_up).faults; !faults.empty())
      throw Error(Cause::host, "the warm-up failed: {}", faults.front());
    gauges = take_baseline();

    const Clock::time_point start = Clock::now();
    SoakResult result = sender.send(jobs);
    const double seconds = seconds_since(start);
    await_baseline(gauges, result.faults);

    json ? print_json(describe_soak(result, gauges, seconds)) : print_soak(result, gauges, seconds);
    std::fflush(stdout);
    if (!result.faults.empty())
      throw Error(Cause::host, "the soak failed:\n  {}", fmt::join(result.faults, "\n  "));
  }
};

}  // namespace

void add_soak(Command bench, const SharedClient& client) {
  bench.add<Soak>("soak", "Send many small jobs, good and bad, and look for leaks", client);
}

}  // namespace grotto::cli

#include "cli/bench/bench_workloads.h"

#include <future>

#include "cli/bench/bench_input.h"
#include "cli/bench/bench_text.h"
#include "cli/daemon_options.h"
#include "daemon/daemon.h"

namespace grotto::cli {
namespace {

Replies run_quietly(const Client& client, std::span<const cuzk::v1::ProveRequest> requests,
                    size_t concurrency) {
  return run_batch(client, requests, concurrency, [](const Replies& /*so_far*/) {});
}

struct Sweep {
  SharedClient client;
  BenchInput input;
  uint64_t count = 6;
  std::vector<uint64_t> concurrencies;
  std::vector<uint64_t> worker_counts;
  DaemonOptions daemon_options;
  bool json = false;

  Report rows = Report::array();
  Replies all_replies;

  void declare(Command command) {
    input.declare(command);
    command.option("-c,--count", count, "Proofs for each setting [6]");
    command.option("-j,--concurrency", concurrencies, "Concurrencies to try [1,2,4]");
    command.option("--workers", worker_counts,
                   "Witness worker counts to try. For these the sweep starts daemons of its own");
    daemon_options.declare(command, "--config");
    command.flag("--json", json, kJsonHelp);
  }

  void try_concurrencies(const Client& target, std::span<const cuzk::v1::ProveRequest> requests,
                         const Report& workers) {
    for (const uint64_t concurrency : concurrencies) {
      const Replies replies = run_quietly(target, requests, concurrency);
      Report& row = rows.emplace_back(Report{{"workers", workers}, {"concurrency", concurrency}});
      row.update(summarize(replies));
      row.update(daemon_figures(target, replies));
      all_replies.insert(all_replies.end(), replies.begin(), replies.end());
      if (json) continue;
      fmt::print("workers={} concurrency={}: {}, GPU busy {}, latency {}\n",
                 workers.is_null() ? "-" : workers.dump(), concurrency, format_steady_rate(row),
                 format_busy_share(row), format_percentiles(row));
      std::fflush(stdout);
    }
  }

  void run() {
    if (concurrencies.empty()) concurrencies = {1, 2, 4};
    const auto requests = input.requests(count);
    if (worker_counts.empty()) try_concurrencies(*client, requests, nullptr);
    for (const uint64_t workers : worker_counts) {
      check_range("--workers", workers, 1, 256);
      Config config = daemon_options.config();
      config.listen = "127.0.0.1:0";
      config.status_listen.clear();
      config.allow = {};
      config.tls = {};
      config.log_level = "error";
      config.engine.witness_workers = workers;
      const Daemon daemon(config, Machine::of(config));
      try_concurrencies({daemon.address()}, requests, workers);
    }
    if (json) print_json(rows);
    throw_if_any_failed(all_replies);
  }
};

// A sealing batch with PoSts arriving during it, as on a working miner.
struct Mixed {
  SharedClient client;
  BenchInput sealing;
  uint64_t count = 4;
  uint64_t concurrency = 4;
  uint64_t winning_count = 5;
  uint64_t window_count = 1;
  uint64_t interval_ms = 2000;
  bool json = false;

  void declare(Command command) {
    sealing.declare(command);
    command.option("-c,--count", count, "How many sealing proofs [4]");
    command.option("-j,--concurrency", concurrency, "How many of them at once [4]");
    command.option("--winning", winning_count, "How many WinningPoSts [5]");
    command.option("--wpost", window_count, "How many WindowPoSt partitions [1]");
    command.option("--interval-ms", interval_ms, "The pause before each PoSt of a kind [2000]");
    command.flag("--json", json, kJsonHelp);
  }

  Replies send_one_by_one(const std::vector<cuzk::v1::ProveRequest>& requests) const {
    Replies replies;
    for (const auto& request : requests) {
      std::this_thread::sleep_for(std::chrono::milliseconds(interval_ms));
      replies.push_back(Reply::to(*client, request));
    }
    return replies;
  }

  void run() const {
    const auto samples = [&](const char* type, size_t how_many) {
      return BenchInput{.type = type, .size = sealing.size}.requests(how_many);
    };
    const auto sealing_requests = sealing.requests(count);
    const auto window_requests = samples("wpost", window_count);
    const auto winning_requests = samples("winning", winning_count);

    auto window = std::async(std::launch::async, [&] { return send_one_by_one(window_requests); });
    auto winning =
        std::async(std::launch::async, [&] { return send_one_by_one(winning_requests); });
    const Replies sealed = run_quietly(*client, sealing_requests, concurrency);

    Report report = daemon_figures(*client, sealed);
    Replies all;
    for (const auto& [name, replies] :
         {std::pair("sealing", sealed), std::pair("wpost", window.get()),
          std::pair("winning", winning.get())}) {
      if (replies.empty()) continue;
      all.insert(all.end(), replies.begin(), replies.end());
      const Report& summary = report[name] = summarize(replies);
      const auto sealed_first =
          std::ranges::count_if(sealed, [&, &last = replies.back()](const Reply& reply) {
            return reply.received <= last.received;
          });
      report[name]["sealing_proofs_done_by_its_end"] = sealed_first;
      if (json) continue;
      fmt::print("{:<8} {} of {} proved, latency {}; {} of {} sealing proofs were done by then\n",
                 name, summary["completed"].get<size_t>(), replies.size(),
                 format_percentiles(summary), sealed_first, sealed.size());
    }
    json ? print_json(report)
         : fmt::print("sealing rate: {}, GPU busy {}\n", format_steady_rate(report["sealing"]),
                      format_busy_share(report));
    throw_if_any_failed(all);
  }
};

}  // namespace

void add_bench_workloads(Command bench, const SharedClient& client) {
  bench.add<Sweep>("sweep", "Run a batch at several concurrencies and worker counts", client);
  bench.add<Mixed>("mixed", "Send PoSts during a sealing batch", client);
}

}  // namespace grotto::cli

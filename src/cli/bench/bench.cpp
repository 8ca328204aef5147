// The subcommands that cuzk-bench has too.
#include "base/bytes.h"
#include "cli/bench/bench_input.h"
#include "cli/bench/bench_text.h"
#include "cli/bench/bench_workloads.h"
#include "cli/commands.h"
#include "cli/common_options.h"

namespace grotto::cli {
namespace {

struct Single {
  SharedClient client;
  BenchInput input;
  bool json = false;

  void declare(Command command) {
    input.declare(command);
    command.flag("--json", json, kJsonHelp);
  }

  void run() const {
    const Reply reply = Reply::to(*client, input.requests(1)[0]);
    if (json) {
      Report report = summarize({reply});
      report.update(daemon_figures(*client, {reply}));
      report["proof"] = to_hex(as_bytes(reply.result.proof()));
      print_json(report);
    } else {
      print_result(reply);
    }
    throw_if_any_failed({reply});
  }
};

struct Batch {
  SharedClient client;
  BenchInput input;
  uint64_t count = 3;
  uint64_t concurrency = 1;
  bool json = false;

  void declare(Command command) {
    input.declare(command);
    command.option("-c,--count", count, "How many proofs [3]");
    command.option("-j,--concurrency", concurrency, "How many at once [1]");
    command.flag("--json", json, kJsonHelp);
  }

  void run() const {
    check_batch_size(count, concurrency);
    const auto requests = input.requests(count);
    const ProofKind kind = kProofKinds.at(requests.front().submit().proof_kind() - 1);
    if (!json)
      print_batch_header(input.type.value_or(std::string(kind_name(kind))), count, concurrency);
    const Replies replies = run_batch(*client, requests, concurrency, [&](const Replies& so_far) {
      if (!json) print_batch_line(so_far, count);
    });
    Report summary = summarize(replies);
    summary.update(daemon_figures(*client, replies));
    json ? print_json(summary) : print_batch_summary(summary);
    throw_if_any_failed(replies);
  }
};

struct ShowMetrics {
  SharedClient client;

  void declare(Command /*command*/) {}
  void run() const { fmt::print("{}", client->metrics()); }
};

struct Preload {
  SharedClient client;
  std::string id;

  void declare(Command command) { command.required("-c,--circuit-id", id, kIdHelp); }

  void run() const {
    const auto response = client->preload(id);
    fmt::print("{} {}\n", id,
               response.already_loaded() ? "already loaded"
                                         : fmt::format("loaded in {} ms", response.load_time_ms()));
  }
};

}  // namespace

void add_bench_commands(Command bench) {
  const SharedClient client = add_client(bench);
  bench.ignored_option("--log-level",
                       "Accepted as cuzk-bench accepts it; this client keeps no log");
  bench.add<Single>("single", "Send one request", client);
  bench.add<Batch>("batch", "Send many requests of one kind", client);
  add_bench_workloads(bench, client);
  add_soak(bench, client);
  add_gen_vanilla(bench);
  declare_status(bench.group("status", "Show what the daemon is doing"), client);
  bench.add<ShowMetrics>("metrics", "Print the daemon's Prometheus metrics", client);
  bench.add<Preload>("preload", "Have the daemon load a key", client);
}

}  // namespace grotto::cli

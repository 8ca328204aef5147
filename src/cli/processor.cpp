// Grotto as an external processor of damocles. Standard output carries the protocol and no more.
#include "api/request_message.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/daemon_options.h"
#include "cli/signals.h"
#include "cli/with_readers.h"
#include "frontends/damocles/task_loop.h"
#include "service/heap_trimmer.h"
#include "service/prover_state.h"
#include "service/report/library_log.h"
#include "service/report/outcome_message.h"

namespace grotto::cli {
namespace {

// Runs the loop to its end, calling `check` now and then. If nobody reads the answers any more,
// the process exits.
void supervise(TaskLoop& loop, const std::function<void()>& check) {
  auto running = std::async(std::launch::async, [&] { loop.run(); });
  try {
    for (bool has_ended = false; !has_ended; loop.check_output()) {
      has_ended = running.wait_for(std::chrono::milliseconds(100)) == std::future_status::ready;
      if (!has_ended) check();
    }
    running.get();
  } catch (...) {
    exit_after([failure = std::current_exception()] { std::rethrow_exception(failure); });
  }
}

class Processor {
 public:
  Processor(std::string stage, ProofKind kind) : stage_(std::move(stage)), kind_(kind) {}

  void declare(Command command) {
    command.option("-a,--addr", address_, "Send the tasks to this daemon instead of proving here");
    tls_.declare(command);
    if (policy_of(kind_).lane != Lane::sealing) read_timeout_.declare(command);
    options_.declare(command);
  }

  void run() const {
    ignore_harmless_signals();
    const HeapTrimmer heap_trimmer;
    const Config config = options_.config();
    // damocles waits only 5 s for this line, and opening the GPUs can take longer.
    send_line(stage_ + " processor ready");
    with_readers(read_timeout_, [&](sectors::Readers& readers) {
      address_ ? forward(config, readers) : prove_here(config, readers);
    });
  }

 private:
  void forward(const Config& config, sectors::Readers& readers) const {
    const Log log(config.log_level, config.log_format, /*with_timeline=*/false);
    const LibraryLog library_log(log);
    const Client client{*address_, tls_};
    TaskLoop loop(kind_, log, readers, [&](Request request, const std::string& label) {
      cuzk::v1::ProveRequest call;
      *call.mutable_submit() = to_message(std::move(request));
      call.mutable_submit()->set_request_id(label);
      return client.prove(call);
    });
    supervise(loop, [] {});
  }

  void prove_here(const Config& config, sectors::Readers& readers) const {
    ProverState state(config, Machine::of(config));
    for (const std::string& warning : config.warnings) state.log.warn(warning);
    state.log.info("proving on " + state.engine.status().devices[0].name);
    TaskLoop loop(kind_, state.log, readers, [&](Request request, const std::string& label) {
      const Ticket ticket = state.engine.submit(
          {.request = std::move(request), .label = label, .origin = {"damocles"}});
      return outcome_message(label, ticket.outcome.get());
    });

    supervise(loop, [&] {
      if (const auto breakdown = state.engine.breakdown()) {
        state.engine.stop(config.shutdown_grace);
        const auto paused = loop.pause();
        exit_after([&] { throw Error(*breakdown); });
      }
    });
    if (!state.engine.stop({})) exit_after([] {});
  }

  std::string stage_;
  ProofKind kind_;
  std::optional<std::string> address_;
  Client::Tls tls_;
  ReadTimeout read_timeout_;
  DaemonOptions options_;
};

}  // namespace

void add_processor(Command parent) {
  const Command processor = parent.group("processor", "Prove for damocles, over its pipes");
  for (const ProofKind kind : kProofKinds) {
    const std::string stage = by_kind(kind, {"c2", "snap_prove", "window_post", "winning_post"});
    const std::string help =
        by_kind(kind, {"Sealing's second commit phase", "SnapDeals",
                       "WindowPoSt, from sector files", "WinningPoSt, from sector files"});
    processor.add<Processor>(stage, help, stage, kind);
  }
}

}  // namespace grotto::cli

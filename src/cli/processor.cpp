// Grotto as an external processor of damocles. Standard output carries the protocol and no more.
#include <unistd.h>

#include <shared_mutex>

#include "api/request_message.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/daemon_options.h"
#include "cli/processor_lines.h"
#include "server/reports.h"

namespace grotto::cli {
namespace {

// More than enough to keep eight GPUs busy. Further tasks wait in the pipe.
constexpr size_t kMostTasksAtOnce = 32;

using Answer = cuzk::v1::AwaitProofResponse;
using TaskProver = std::function<Answer(Request, const std::string& label)>;

void send_line(std::string_view line) {
  fmt::print("{}\n", line);  // One write under stdio's lock, so lines cannot mix.
  if (std::fflush(stdout) != 0) throw Error(Cause::system, "cannot write to standard output");
}

// Its workers take turns to read a task, and each then sees its own through to the answer.
class TaskLoop {
 public:
  TaskLoop(ProofKind kind, TaskProver prove) : kind_(kind), prove_(std::move(prove)) {}

  // Returns when the input has ended and every task is answered.
  void run() {
    std::array<std::future<void>, kMostTasksAtOnce> workers;
    for (auto& worker : workers) {
      worker = std::async(std::launch::async, [this] {
        while (auto task = next_task()) {
          const std::shared_lock lock(answering_);
          send_line(answer(std::move(*task)));
        }
      });
    }
    for (auto& worker : workers) worker.get();
  }

  // Waits for the tasks under way. No other is begun while the lock is held.
  std::unique_lock<std::shared_mutex> pause() { return std::unique_lock(answering_); }

 private:
  std::optional<ProcessorTask> next_task() {
    const std::scoped_lock turn(input_mutex_);
    while (const auto line = read_task_line(stdin)) {
      ++lines_read_;
      try {
        return parse_task_line(kind_, *line);
      } catch (const std::exception& error) {
        fmt::print(stderr, "line {} cannot be answered: {}\n", lines_read_, error.what());
      }
    }
    return std::nullopt;
  }

  std::string answer(ProcessorTask task) const {
    try {
      if (const Error* refusal = std::get_if<Error>(&task.request)) throw *refusal;
      const Answer result = prove_(std::get<Request>(std::move(task.request)),
                                   fmt::format("damocles-{}-{}", getpid(), task.id));
      if (result.status() == Answer::COMPLETED)
        return proof_line(kind_, task.id, as_bytes(result.proof()));
      return failure_line(
          task.id, result.status() == Answer::FAILED ? result.error_message() : "it was cancelled");
    } catch (const Error& error) {
      return failure_line(task.id, describe_failure(error));
    } catch (const std::exception& error) {  // Without an answer, damocles would wait for ever.
      return failure_line(task.id, error.what());
    }
  }

  ProofKind kind_;
  TaskProver prove_;
  std::mutex input_mutex_;
  std::shared_mutex answering_;
  uint64_t lines_read_ = 0;
};

class Processor {
 public:
  Processor(std::string stage, ProofKind kind) : stage_(std::move(stage)), kind_(kind) {}

  void declare(Command command) {
    command.option("-a,--addr", address_, "Send the tasks to this daemon instead of proving here");
    tls_.declare(command);
    options_.declare(command, "-c,--config");
  }

  void run() const {
    const Config config = options_.config();
    // damocles waits only 5 s for this, and opening the GPUs can take longer.
    send_line(stage_ + " processor ready");
    address_ ? forward_to(Client{*address_, tls_}) : prove_here(config);
  }

 private:
  void forward_to(const Client& client) const {
    TaskLoop(kind_, [&](Request request, const std::string& label) {
      cuzk::v1::ProveRequest call;
      *call.mutable_submit() = to_message(std::move(request));
      call.mutable_submit()->set_request_id(label);
      return client.prove(call);
    }).run();
  }

  void prove_here(const Config& config) const {
    ProverState state(config, Machine::of(config));
    for (const std::string& warning : config.warnings) state.log.warn(warning);
    state.log.info("proving on " + state.engine.status().devices[0].name);
    TaskLoop loop(kind_, [&](Request request, const std::string& label) {
      const Ticket ticket = state.engine.submit(std::move(request), Priority::normal, label);
      return outcome_message(label, ticket.outcome.get());
    });

    auto running = std::async(std::launch::async, [&] { loop.run(); });
    while (running.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      if (const auto breakdown = state.engine.breakdown()) {
        state.engine.stop(config.shutdown_grace);
        const auto paused = loop.pause();
        exit_after([&] { throw Error(*breakdown); });
      }
    }
    if (!state.engine.stop({})) exit_after([&] { running.get(); });
    running.get();
  }

  std::string stage_;
  ProofKind kind_;
  std::optional<std::string> address_;
  Client::Tls tls_;
  DaemonOptions options_;
};

}  // namespace

void add_processor(Command parent) {
  const Command processor = parent.group("processor", "Prove for damocles, over its pipes");
  const auto add = [&](const std::string& stage, ProofKind kind, const std::string& help) {
    processor.add<Processor>(stage, help, stage, kind);
  };
  add("c2", ProofKind::porep, "Sealing's second commit phase");
  add("snap_prove", ProofKind::snap, "SnapDeals");
}

}  // namespace grotto::cli

#include "frontends/damocles/task_loop.h"

#include <poll.h>
#include <unistd.h>

namespace grotto::cli {
namespace {

// More than enough to keep eight GPUs busy. Further tasks wait in the pipe.
constexpr size_t kMostTasksAtOnce = 32;

bool has_output_closed() {
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) > 0;
}

}  // namespace

void send_line(std::string_view line) {
  fmt::print("{}\n", line);  // One write under stdio's lock, so lines cannot mix.
  if (std::fflush(stdout) != 0) throw Error(Cause::host, "cannot write to standard output");
}

void TaskLoop::run() {
  std::array<std::future<void>, kMostTasksAtOnce> workers;
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [this] {
      while (auto task = next_task()) {
        const std::shared_lock lock(answering_);
        answer_unless_unheard(std::move(*task));
      }
    });
  }
  for (auto& worker : workers) worker.get();
}

void TaskLoop::check_output() const {
  if (is_unheard_) throw Error(Cause::host, "cannot write to standard output");
}

void TaskLoop::answer_unless_unheard(ProcessorTask task) {
  if (has_output_closed()) is_unheard_ = true;
  try {
    if (!is_unheard_) send_line(answer(std::move(task)));
  } catch (const std::exception&) {
    is_unheard_ = true;
  }
}

std::optional<ProcessorTask> TaskLoop::next_task() {
  const std::scoped_lock turn(input_mutex_);
  while (const auto line = read_task_line(stdin)) {
    ++lines_read_;
    try {
      return parse_task_line(kind_, *line);
    } catch (const std::exception& error) {
      log_.error(fmt::format("line {} cannot be answered: {}", lines_read_, error.what()));
    }
  }
  return std::nullopt;
}

std::string TaskLoop::answer(ProcessorTask task) const {
  try {
    if (const Error* refusal = std::get_if<Error>(&task.request)) throw *refusal;
    if (const auto* order = std::get_if<sectors::PostOrder>(&task.request))
      return answer_post(task.id, *order);
    std::vector<Request> only;
    only.push_back(std::get<Request>(std::move(task.request)));
    return answer_with_proofs(task.id, std::move(only));
  } catch (const Error& error) {
    return failure_line(task.id, describe_failure(error));
  } catch (const std::exception& error) {  // Without an answer, damocles would wait for ever.
    return failure_line(task.id, error.what());
  }
}

std::string TaskLoop::answer_post(uint64_t id, const sectors::PostOrder& order) const {
  sectors::PostRequests read =
      sectors::read_post(order, readers_, sectors::patience_for(kind_, readers_.limit()));
  std::vector<uint64_t> bad_sectors;
  for (const auto& [number, fault] : read.faults) {
    log_.warn(fmt::format("task {}: sector {} is bad: {}", id, number, fault));
    bad_sectors.push_back(number);
  }
  const bool may_skip_sectors = post::window_or_winning(kind_, true, false);
  if (!may_skip_sectors) read.throw_any_fault();
  return bad_sectors.empty() ? answer_with_proofs(id, std::move(read.partitions))
                             : bad_sectors_line(id, bad_sectors);
}

std::string TaskLoop::answer_with_proofs(uint64_t id, std::vector<Request> requests) const {
  std::string proofs;
  for (Request& request : requests) {
    const Answer result = prove_(std::move(request), fmt::format("damocles-{}-{}", getpid(), id));
    if (result.status() != Answer::COMPLETED) {
      return failure_line(
          id, result.status() == Answer::FAILED ? result.error_message() : "it was cancelled");
    }
    proofs += result.proof();
  }
  return proof_line(kind_, id, as_bytes(proofs));
}

}  // namespace grotto::cli

#pragma once

#include <shared_mutex>

#include "api/proving.pb.h"
#include "frontends/damocles/processor_lines.h"
#include "service/report/log.h"

namespace grotto::cli {

// Writes a line of the protocol to standard output. Lines from several threads do not mix.
void send_line(std::string_view line);

// Answers the tasks on standard input. Its workers take turns to read a task, and each then sees
// its own through to the answer.
class TaskLoop {
 public:
  using Answer = cuzk::v1::AwaitProofResponse;
  using Prover = std::function<Answer(Request, const std::string& label)>;

  TaskLoop(ProofKind kind, const Log& log, sectors::Readers& readers, Prover prove)
      : kind_(kind), log_(log), readers_(readers), prove_(std::move(prove)) {}

  // Returns when the input has ended and every task is answered.
  void run();

  // Throws once a task could not be answered for want of a reader. The process should then exit,
  // since the workers may be waiting for input for ever.
  void check_output() const;

  // Waits for the tasks under way. No other is begun while the lock is held.
  std::unique_lock<std::shared_mutex> pause() { return std::unique_lock(answering_); }

 private:
  std::optional<ProcessorTask> next_task();
  void answer_unless_unheard(ProcessorTask task);
  std::string answer(ProcessorTask task) const;
  std::string answer_post(uint64_t id, const sectors::PostOrder& order) const;
  std::string answer_with_proofs(uint64_t id, std::vector<Request> requests) const;

  ProofKind kind_;
  const Log& log_;
  sectors::Readers& readers_;
  Prover prove_;
  std::mutex input_mutex_;
  std::shared_mutex answering_;
  uint64_t lines_read_ = 0;
  std::atomic<bool> is_unheard_ = false;
};

}  // namespace grotto::cli

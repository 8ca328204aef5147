#include "server/history.h"

namespace grotto {

void History::retried(const JobTag& job, size_t device, const Error& error) {
  add_failure(job, fmt::format("retried after device {}", device), error);
}

void History::job_ended(const JobTag& job, const Outcome& outcome) {
  if (outcome.error) add_failure(job, "failed", *outcome.error);
  if (outcome.status != Outcome::Status::completed) return;
  const std::scoped_lock lock(mutex_);
  if (proofs_.size() == kMostProofs) proofs_.pop_front();
  proofs_.push_back({Clock::now(), job.kind, outcome.timings.total});
}

void History::refused(const JobTag& job, const Error& error) { add_failure(job, "refused", error); }

std::deque<History::Proved> History::proofs() const {
  const std::scoped_lock lock(mutex_);
  return proofs_;
}

std::deque<History::Failure> History::failures() const {
  const std::scoped_lock lock(mutex_);
  return failures_;
}

void History::add_failure(const JobTag& job, std::string result, const Error& error) {
  // A WindowPoSt's message names every bad sector. The log has all of it.
  constexpr size_t kLongest = 600;
  std::string message = error.what();
  if (message.size() > kLongest) message = message.substr(0, kLongest) + "...";

  const std::scoped_lock lock(mutex_);
  if (failures_.size() == kMostErrors) failures_.pop_front();
  failures_.push_back({Clock::now(), job, std::move(result), std::move(message)});
}

}  // namespace grotto

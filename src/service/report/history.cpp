#include "service/report/history.h"

namespace grotto {

void History::retried(const JobTag& job, size_t device, const Error& error) {
  add({Clock::now(), job, fmt::format("retried after device {}", device), error.what()});
}

void History::job_ended(const JobTag& job, const Outcome& outcome) {
  const auto end_as = [&](const char* result, const char* message) {
    add({Clock::now(), job, result, message, /*ends_job=*/true});
  };
  if (outcome.error) return end_as("failed", outcome.error->what());
  if (outcome.has_timed_out) return end_as("timed out", "its caller's deadline passed");
  if (outcome.status == Outcome::Status::cancelled)
    return end_as("cancelled", "its caller hung up, or cancelled it");

  const std::scoped_lock lock(mutex_);
  if (proofs_.size() == kMostProofs) proofs_.pop_front();
  proofs_.push_back({Clock::now(), job.kind, outcome.timings.total});
}

void History::refused(const JobTag& job, const Error& error) {
  add({Clock::now(), job, "refused", error.what()});
}

std::deque<History::Proved> History::proofs() const {
  const std::scoped_lock lock(mutex_);
  return proofs_;
}

std::deque<History::Failure> History::failures() const {
  const std::scoped_lock lock(mutex_);
  return failures_;
}

void History::add(Failure failure) {
  // A WindowPoSt's message names every bad sector. The log has all of it.
  constexpr size_t kLongest = 600;
  if (failure.message.size() > kLongest)
    failure.message = failure.message.substr(0, kLongest) + "...";

  const std::scoped_lock lock(mutex_);
  if (failures_.size() == kMostFailures) failures_.pop_front();
  failures_.push_back(std::move(failure));
}

}  // namespace grotto

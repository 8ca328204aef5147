#include "service/report/history.h"

namespace grotto {

void History::retried(const JobTag& job, size_t device, const Error& error) {
  add({Clock::now(), job, fmt::format("retried after device {}", device_numbers_.at(device)),
       error.what()});
}

void History::job_ended(const JobTag& job, const Outcome& outcome) {
  const auto end_as = [&](const char* result, const std::string& message) {
    add({Clock::now(), job, result, message, /*ends_job=*/true});
  };
  if (outcome.error) return end_as("failed", describe_failure(*outcome.error));
  if (outcome.has_timed_out) return end_as("timed out", "its caller's deadline passed");
  if (outcome.is_cancelled_by_operator) return end_as("cancelled", "an operator cancelled it");
  if (outcome.status == Outcome::Status::cancelled)
    return end_as("cancelled", "its caller hung up, or cancelled it");

  const std::scoped_lock lock(mutex_);
  if (proofs_.size() == kMostProofs) proofs_.pop_front();
  proofs_.push_back({Clock::now(), job.kind, outcome.timings.total});
}

void History::refused(const JobTag& job, const Error& error) {
  add({Clock::now(), job, "refused", describe_failure(error)});
}

void History::refused_without_kind(const std::string& label, const Error& error) {
  add({.time = Clock::now(),
       .job = {.label = label},
       .result = "refused",
       .message = describe_failure(error),
       .has_kind = false});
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
  // A WindowPoSt's message names every bad sector, and a refused request's id may be of any length.
  constexpr size_t kLongest = 1024;
  for (std::string* text : {&failure.message, &failure.job.label}) {
    if (text->size() > kLongest) *text = text->substr(0, kLongest) + "...";
  }

  const std::scoped_lock lock(mutex_);
  if (failures_.size() == kMostFailures) failures_.pop_front();
  failures_.push_back(std::move(failure));
}

}  // namespace grotto

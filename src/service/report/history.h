#pragma once

#include <deque>
#include <mutex>

#include "engine/observer.h"
#include "service/report/device_numbers.h"

namespace grotto {

// How the latest requests ended, for the pages.
class History final : public Observer {
 public:
  static constexpr size_t kMostProofs = 10'000;
  static constexpr size_t kMostFailures = 1000;

  struct Proved {
    Clock::time_point time;
    ProofKind kind;
    Clock::duration latency;
  };

  struct Failure {
    Clock::time_point time;
    JobTag job;
    std::string result;  // Such as "failed" or "timed out".
    std::string message;
    bool ends_job = false;  // A refused request was never a job, and a retried one goes on.
    bool has_kind = true;   // If not, the tag's kind means nothing.
  };

  explicit History(DeviceNumbers device_numbers) : device_numbers_(std::move(device_numbers)) {}

  void retried(const JobTag& job, size_t device, const Error& error) override;
  void job_ended(const JobTag& job, const Outcome& outcome) override;
  void refused(const JobTag& job, const Error& error);
  void refused_without_kind(const std::string& label, const Error& error);

  // Oldest first.
  std::deque<Proved> proofs() const;
  std::deque<Failure> failures() const;

 private:
  void add(Failure failure);

  DeviceNumbers device_numbers_;
  mutable std::mutex mutex_;
  std::deque<Proved> proofs_;
  std::deque<Failure> failures_;
};

}  // namespace grotto

#pragma once

#include <deque>
#include <mutex>

#include "engine/observer.h"

namespace grotto {

// The latest proofs and errors, for the dashboard.
class History final : public Observer {
 public:
  static constexpr size_t kMostProofs = 10'000;
  static constexpr size_t kMostErrors = 20;

  struct Proved {
    Clock::time_point time;
    ProofKind kind;
    Clock::duration latency;
  };

  struct Failure {
    Clock::time_point time;
    JobTag job;
    std::string result;  // Such as "failed".
    std::string message;
  };

  void retried(const JobTag& job, size_t device, const Error& error) override;
  void job_ended(const JobTag& job, const Outcome& outcome) override;
  void refused(const JobTag& job, const Error& error);

  // Oldest first.
  std::deque<Proved> proofs() const;
  std::deque<Failure> failures() const;

 private:
  void add_failure(const JobTag& job, std::string result, const Error& error);

  mutable std::mutex mutex_;
  std::deque<Proved> proofs_;
  std::deque<Failure> failures_;
};

}  // namespace grotto

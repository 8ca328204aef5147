#pragma once

#include <map>

#include "engine/observer.h"
#include "service/report/device_numbers.h"
#include "service/report/snapshot.h"

namespace grotto {

// Why a caller was turned away.
enum class Denial : uint8_t { address, token };

// Counts what the engine does, and writes it out for Prometheus.
class Metrics final : public Observer {
 public:
  struct Totals {
    std::map<ProofKind, uint64_t> completed;
    std::map<ProofKind, uint64_t> failed;
    std::map<ProofKind, std::map<std::string, uint64_t>> unproved;  // By the name of the result.
    uint64_t refused_without_kind = 0;

    static uint64_t sum(const std::map<ProofKind, uint64_t>& counts);
  };

  explicit Metrics(DeviceNumbers device_numbers);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics() override;

  void stage_ended(const StageRecord& record) override;
  void retried(const JobTag& job, size_t device, const Error& error) override;
  void job_ended(const JobTag& job, const Outcome& outcome) override;
  void device_faulted(size_t device, Fault fault) override;
  void count_refusal(const JobTag& request, Cause cause);
  void count_refusal_without_kind();
  void count_denial(Denial denial);

  Totals totals() const;

  // What is counted, and gauges of the present state.
  std::string render(const Snapshot& snapshot) const;

 private:
  struct Families;

  void count_for_miner(const JobTag& job, std::string_view result);

  DeviceNumbers device_numbers_;
  std::unique_ptr<Families> families_;
};

}  // namespace grotto

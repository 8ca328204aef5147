#pragma once

#include <map>

#include "engine/engine.h"
#include "engine/pretend_machine.h"

namespace grotto::test {

// An engine on a pretend machine, once the devices' first tests are over.
class Rig final : public PretendMachine, public Observer {
 public:
  // `prepare` runs before the engine starts.
  explicit Rig(const std::vector<uint64_t>& device_gibibytes = {200}, EngineSettings settings = {},
               Keys keys = Keys::resident, const std::function<void(Rig&)>& prepare = {});
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() override;

  Engine& engine() { return *engine_; }
  DeviceStatus device(size_t index) const { return engine_->status().devices.at(index); }

  Ticket submit(ProofKind kind, uint64_t number, size_t partitions = 1,
                Priority priority = Priority::normal, size_t payload_size = 0);

  // Waits for the outcome, and checks that any proof is the whole proof of request `number`.
  const Outcome& outcome(const Ticket& ticket, uint64_t number) const;
  bool proves(const Ticket& ticket, uint64_t number) const {
    return !outcome(ticket, number).proof.empty();
  }

  void wait_until(const std::function<bool(const EngineStatus&)>& holds) const;
  void wait_for_tests() const;

  // The numbers of the requests, in the order they were answered.
  std::vector<uint64_t> answered() const;
  size_t retries() const;
  std::vector<std::string> warnings() const;

  void job_ended(const JobTag& job, const Outcome& outcome) override;
  void retried(const JobTag& job, size_t device, const Error& error) override;
  void warned(const std::string& message) override;

 private:
  mutable std::mutex mutex_;
  std::vector<uint64_t> answered_;
  size_t retries_ = 0;
  std::vector<std::string> warnings_;
  std::map<uint64_t, size_t> partition_counts_;  // By the request's number.

  std::unique_ptr<Engine> engine_;
};

inline auto has_partitions(PartitionState state, ptrdiff_t count) {
  return [=](const EngineStatus& status) {
    ptrdiff_t found = 0;
    for (const auto& job : status.jobs)
      found += std::ranges::count(job.partitions, state, &EngineStatus::PartitionStatus::state);
    return found == count;
  };
}

inline auto has_prepared_jobs(ptrdiff_t count) {
  return [=](const EngineStatus& status) {
    return std::ranges::count_if(status.jobs,
                                 [](const auto& job) { return !job.partitions.empty(); }) == count;
  };
}

inline CircuitId id_of(ProofKind kind) { return {kind, SectorSize::of_registered_proof(0)}; }

inline std::string error_in(const Outcome& outcome) {
  return outcome.error ? outcome.error->what() : "(no error)";
}

}  // namespace grotto::test

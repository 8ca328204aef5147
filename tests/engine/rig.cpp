#include "engine/rig.h"

namespace grotto::test {

Rig::Rig(const std::vector<uint64_t>& device_gibibytes, EngineSettings settings, Keys keys,
         const std::function<void(Rig&)>& prepare) {
  if (prepare) prepare(*this);
  if (settings.host_budget == 0) settings.host_budget = kGiB;
  engine_ = std::make_unique<Engine>(catalog(), devices(device_gibibytes, keys), settings,
                                     std::vector<Observer*>{this});
  wait_for_tests();
}

Rig::~Rig() {
  mend();
  engine_.reset();
}

Ticket Rig::submit(ProofKind kind, uint64_t number, size_t partitions, Priority priority,
                   size_t payload_size) {
  std::unique_lock lock(mutex_);
  partition_counts_[number] = partitions;
  lock.unlock();
  return engine_->submit(
      {request(kind, number, partitions, payload_size), priority, std::to_string(number)});
}

const Outcome& Rig::outcome(const Ticket& ticket, uint64_t number) const {
  await([&] { return ticket.outcome.wait_for(Clock::duration()) == std::future_status::ready; });
  const Outcome& outcome = ticket.outcome.get();
  const std::scoped_lock lock(mutex_);
  EXPECT_TRUE(outcome.status == Outcome::Status::completed
                  ? is_proof(outcome.proof, number, partition_counts_.at(number))
                  : outcome.proof.empty());
  return outcome;
}

void Rig::wait_until(const std::function<bool(const EngineStatus&)>& holds) const {
  await([&] { return holds(engine_->status()); });
}

void Rig::wait_for_tests() const {
  wait_until([](const EngineStatus& status) {
    return std::ranges::count(status.devices, Service::checking, &DeviceStatus::service) == 0;
  });
}

std::vector<uint64_t> Rig::answered() const {
  const std::scoped_lock lock(mutex_);
  return answered_;
}

size_t Rig::retries() const {
  const std::scoped_lock lock(mutex_);
  return retries_;
}

std::vector<std::string> Rig::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

void Rig::warned(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  warnings_.push_back(message);
}

void Rig::job_ended(const JobTag& job, const Outcome& /*outcome*/) {
  const std::scoped_lock lock(mutex_);
  answered_.push_back(std::stoull(job.label));
}

void Rig::retried(const JobTag& /*job*/, size_t /*device*/, const Error& /*error*/) {
  const std::scoped_lock lock(mutex_);
  ++retries_;
}

}  // namespace grotto::test

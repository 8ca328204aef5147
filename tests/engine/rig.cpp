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
  return engine_->submit(request(kind, number, partitions, payload_size), priority,
                         std::to_string(number));
}

const Outcome& Rig::outcome(const Ticket& ticket, uint64_t number) const {
  await([&] { return ticket.outcome.wait_for(Clock::duration()) == std::future_status::ready; });
  check_proof(ticket.outcome.get().proof, number);
  return ticket.outcome.get();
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

void Rig::job_ended(const JobTag& job, const Outcome& /*outcome*/) {
  const std::scoped_lock lock(mutex_);
  answered_.push_back(std::stoull(job.label));
}

void Rig::retried(const JobTag& /*job*/, size_t /*device*/, const Error& /*error*/) {
  const std::scoped_lock lock(mutex_);
  ++retries_;
}

}  // namespace grotto::test

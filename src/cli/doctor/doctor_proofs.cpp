// A sample proof with each key, through the engine and budgets that the daemon would use.
#include <mutex>

#include "backend/cuda/cuda_backend.h"
#include "cli/command.h"
#include "cli/doctor/doctor.h"
#include "engine/engine.h"
#include "filecoin/proof_kinds.h"
#include "service/report/readiness.h"

namespace grotto::cli {
namespace {

constexpr auto kPoll = std::chrono::milliseconds(100);
constexpr auto kFixForFaultyCard =
    "look for Xid errors in the kernel's log, and at what nvidia-smi says of it";

// The engine waits without limit for GPU memory that another process holds, and says so only here.
class MemoryWait final : public Observer {
 public:
  void retried(const JobTag& /*job*/, size_t /*device*/, const Error& error) override {
    const std::scoped_lock lock(mutex_);
    error_ = error;
  }

  std::optional<Error> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(error_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::optional<Error> error_;
};

Timings prove_sample(Engine& engine, MemoryWait& memory_wait, const CircuitId& id) {
  const Ticket ticket = engine.submit({make_sample(id, {}), Priority::normal, id.name()});
  while (ticket.outcome.wait_for(kPoll) != std::future_status::ready) {
    if (const auto error = memory_wait.take()) {
      engine.cancel(ticket.id);
      throw Error(*error);
    }
  }
  const Outcome& outcome = ticket.outcome.get();
  if (outcome.error) throw Error(*outcome.error);
  return outcome.timings;
}

// Unlike the daemon, the doctor makes one attempt, so it cannot tell a bad card from a bad file.
std::string fix_for_failed_sample(const Error& error, const CircuitId& id) {
  if (!error.fix().empty()) return std::string(error.fix());
  switch (error.cause()) {
    case Cause::host:
    case Cause::overloaded:
      return "check the host's free memory, the process's limits and memory.total_budget";
    case Cause::device:
      return fmt::format(
          "run `grotto params check {}`; if the file is sound, suspect the device, and leave it "
          "out of gpus.devices",
          id.name());
    default:
      return fix_for(error, id);
  }
}

bool passes_test(const Engine& engine, Findings& findings) {
  DeviceStatus device;
  while ((device = engine.status().devices[0]).service == Service::checking)
    std::this_thread::sleep_for(kPoll);
  if (device.service == Service::serving) {
    findings.ok(device.label(), device.reason);
  } else {
    findings.problem(device.label(), device.describe(), kFixForFaultyCard);
  }
  return device.service == Service::serving;
}

void time_additions(const DeviceInfo& card, const Config& config, Findings& findings) {
  const uint64_t room = left_after(config.engine.budget_on(card), card.context_bytes);
  try {
    const auto times = cuda::time_additions(card.ordinal, room);
    if (!times)
      return findings.warning(card.label(), "it has too little free memory to time its additions");
    findings.shared().add_additions(card, *times);
    const cuda::Additions used = config.devices.additions.value_or(times->best());
    if (used == times->best()) return findings.ok(card.label(), times->describe());
    findings.warning(card.label(), times->describe(),
                     fmt::format("remove gpus.additions, which asks for {}", name_of(used)));
  } catch (const Error& error) {
    findings.problem(card.label(), fmt::format("timing its additions failed: {}", error.reason()),
                     kFixForFaultyCard);
  }
}

void prove_on(std::unique_ptr<Backend> backend, const std::vector<CircuitId>& ids,
              const Config& config, Findings& findings) {
  const DeviceInfo device = backend->info();
  Backends alone;
  alone.push_back(std::move(backend));
  EngineSettings settings = config.engine;
  settings.max_attempts = 1;  // A retry would hide a fault that comes and goes.
  MemoryWait memory_wait;
  Engine engine(Catalog::filecoin(config.keys()), std::move(alone), settings, {&memory_wait});
  const bool is_sound = !device.is_gpu() || passes_test(engine, findings);
  if (device.is_gpu()) findings.shared().add_self_test(device, is_sound);
  if (device.is_gpu() && is_sound) time_additions(device, config, findings);

  for (const CircuitId& id : is_sound ? ids : std::vector<CircuitId>()) {
    const bool is_large =
        id.size.is_for_production() && by_kind(id.kind, {true, true, true, false});
    if (!device.is_gpu() && is_large) {
      findings.warning(id.name(), "no sample was proved, since the CPU would take too long");
      continue;
    }
    try {
      const Timings timings = prove_sample(engine, memory_wait, id);
      findings.shared().add_proof(id, device, timings);
      findings.ok(
          id.name(),
          fmt::format("a sample was proved on {} and verified in {:.1f} s, with {:.1f} s to "
                      "load the key",
                      device.label(), to_seconds(timings.total), to_seconds(timings.key_load)));
    } catch (const Error& error) {
      findings.problem(id.name(),
                       fmt::format("a sample failed on {}: {}", device.label(), error.reason()),
                       fix_for_failed_sample(error, id));
      findings.shared().add_failure(id, device, error);
    }
  }
  if (engine.status().devices[0].service >= Service::stalled && !engine.stop({}))
    exit_after([&] { findings.conclude(); });
}

}  // namespace

void prove_samples(const Config& config, const std::vector<UsableKey>& keys, Backends backends,
                   Findings& findings) {
  for (size_t i = 0; i < backends.size(); ++i) {
    std::vector<CircuitId> ids;
    for (const UsableKey& key : keys) {
      if (std::ranges::count(key.devices, i) > 0) ids.push_back(key.id);
    }
    prove_on(std::move(backends[i]), ids, config, findings);
  }
}

}  // namespace grotto::cli

#include "service/report/readiness.h"

#include "backend/cuda/cuda_backend.h"

namespace grotto {
namespace {

using State = CircuitReadiness::State;

std::string why_no_gpu_is_used(const DeviceChoice& choice) {
  if (!choice.use_gpus) return "--cpu or gpus.enabled turns the GPUs off";
  if (cuda::device_count() > 0) return "";
  const cuda::Absence absence = cuda::why_no_gpu();
  return absence.reason + "; " + absence.fix;
}

// The reason is empty if the key fits some device that can work.
std::optional<Error> trouble_of_devices(const CircuitFit& fit, const EngineStatus& engine) {
  std::optional<Error> trouble;
  for (size_t i = 0; i < fit.devices.size(); ++i) {
    if (fit.devices[i].misfit) continue;
    const DeviceStatus& device = engine.devices.at(i);
    if (!device.is_in_trouble()) return std::nullopt;
    trouble = Error(device.service == Service::crowded ? Cause::device_full : Cause::device, "{}",
                    device.describe());
  }
  return trouble;
}

bool has_device_in_service(const CircuitFit& fit, const EngineStatus& engine) {
  for (size_t i = 0; i < fit.devices.size(); ++i) {
    if (!fit.devices[i].misfit && engine.devices.at(i).service == Service::serving) return true;
  }
  return false;
}

// A load balancer acts on the obstacles, so one miner's trouble is none while another is served.
void add_troubles_of_miners(const LotusStatus& lotus, Readiness& readiness) {
  const bool serves_any =
      std::ranges::any_of(lotus.miners, [](const auto& miner) { return miner.troubles().empty(); });
  std::vector<std::string>& troubles = serves_any ? readiness.notices : readiness.obstacles;
  for (const LotusStatus::Miner& miner : lotus.miners)
    std::ranges::move(miner.troubles(), std::back_inserter(troubles));
}

CircuitReadiness judge_circuit(const CircuitId& id, const KeyFindings& key,
                               const EngineStatus& engine) {
  const bool is_expected = key.has_been_seen || key.preload != KeyFindings::Preload::unwanted;
  const auto not_ready = [&](const Error& error) {
    return CircuitReadiness{id, State::not_ready, std::string(error.reason()), fix_for(error, id),
                            is_expected};
  };
  // A key that is on a device goes on proving, whatever has become of its file.
  if (!engine.has_loaded(id)) {
    if (!key.missing_file.empty()) {
      return {id, State::not_ready, key.missing_file + " is missing",
              KeyDirectory::fix_for_missing(id), is_expected};
    }
    if (key.file_fault) return not_ready(*key.file_fault);
    if (key.load_fault) return not_ready(*key.load_fault);
  }
  if (const auto misfit = key.fit.misfit()) return not_ready(*misfit);
  if (const auto trouble = trouble_of_devices(key.fit, engine)) return not_ready(*trouble);
  const bool is_loading = !key.is_examined || key.preload == KeyFindings::Preload::under_way;
  return {.id = id,
          .state = is_loading ? State::loading : State::ready,
          .is_expected = is_expected,
          .awaits_test = !has_device_in_service(key.fit, engine)};
}

}  // namespace

std::string_view CircuitReadiness::state_name() const {
  return std::array{"ready", "loading", "not ready"}.at(static_cast<size_t>(state));
}

const CircuitReadiness& Readiness::of(const CircuitId& id) const {
  return *std::ranges::find(circuits, id, &CircuitReadiness::id);
}

std::vector<std::string> describe_pauses(const EngineStatus& engine) {
  std::vector<std::string> pauses;
  if (engine.is_paused)
    pauses.emplace_back("the daemon is paused: it takes PoSts, and no new sealing jobs");
  for (const DeviceStatus& device : engine.devices) {
    if (device.is_paused)
      pauses.push_back(device.label() + " is paused: it gets only work that no other card can do");
  }
  return pauses;
}

std::string Readiness::why_not_in_time(const CircuitId& id) const {
  const CircuitReadiness& circuit = of(id);
  if (is_on_cpu_unasked) return "the CPU stands in for a GPU: " + why_on_cpu;
  if (circuit.state == State::not_ready)
    return fmt::format("{} is not ready: {}", id.name(), circuit.reason);
  if (circuit.state == State::loading) return id.name() + " is loading";
  return circuit.awaits_test ? "no card has passed its test yet" : "";
}

std::string fix_for(const Error& error, const CircuitId& id) {
  if (!error.fix().empty()) return std::string(error.fix());
  switch (error.cause()) {
    case Cause::unsupported:
      return "raise memory.total_budget (host) or gpus.vram_limit (GPU); `grotto plan` shows what "
             "a card needs";
    case Cause::bad_key:
      return KeyDirectory::fix_for_damage(id);
    case Cause::unreadable_key:
      return "check the file's disk or mount, and the limit on open files";
    case Cause::device:
      return "check the card with nvidia-smi, and look for Xid errors in the kernel's log";
    case Cause::device_full:
      return "stop the other process on the card, or have it leave more memory";
    default:
      return "it is tried again, so act only if this lasts";
  }
}

ReadinessBoard::ReadinessBoard(const Config& config, const LotusBoard& lotus)
    : lotus_(lotus),
      wants_gpus_(config.devices.use_gpus),
      allows_development_keys_(config.dev_params),
      why_on_cpu_(why_no_gpu_is_used(config.devices)) {
  for (const CircuitId& id : CircuitId::all()) keys_[id] = {};
  for (const CircuitId& id : config.preload) keys_[id].preload = KeyFindings::Preload::under_way;
}

KeyFindings ReadinessBoard::findings(const CircuitId& id) const {
  const std::scoped_lock lock(mutex_);
  return keys_.at(id);
}

void ReadinessBoard::update(const CircuitId& id, const std::function<void(KeyFindings&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(keys_.at(id));
}

void ReadinessBoard::key_found_damaged(const CircuitId& id, const Error& error) {
  update(id, [&](KeyFindings& key) { key.load_fault = error; });
}

void ReadinessBoard::set_listener_fault(const std::string& address, const std::string& fault) {
  const std::scoped_lock lock(mutex_);
  listener_faults_[address] = fault;
}

Readiness ReadinessBoard::judge(const EngineStatus& engine) const {
  const std::scoped_lock lock(mutex_);
  Readiness readiness{.allows_development_keys = allows_development_keys_,
                      .pauses = describe_pauses(engine),
                      .is_paused = engine.is_paused};
  if (!engine.is_accepting) readiness.ailments.emplace_back("shutting down");
  for (const auto& [address, fault] : listener_faults_) {
    if (!fault.empty())
      readiness.ailments.push_back(fmt::format("{} takes no callers: {}", address, fault));
  }

  std::vector<std::string>& obstacles = readiness.obstacles = readiness.ailments;
  for (const auto& [id, key] : keys_) {
    const CircuitReadiness& circuit =
        readiness.circuits.emplace_back(judge_circuit(id, key, engine));
    if (key.preload != KeyFindings::Preload::unwanted && circuit.state != State::ready)
      obstacles.push_back(fmt::format("{} is {}", id.name(), circuit.state_name()));
  }
  if (std::ranges::count(readiness.circuits, State::ready, &CircuitReadiness::state) == 0)
    obstacles.emplace_back("no circuit can be served");
  if (std::ranges::none_of(engine.devices, &DeviceInfo::is_gpu)) {
    readiness.why_on_cpu = why_on_cpu_;
    readiness.is_on_cpu_unasked = wants_gpus_;
    if (wants_gpus_) obstacles.emplace_back("the CPU stands in for a GPU");
  }
  add_troubles_of_miners(lotus_.read(), readiness);
  return readiness;
}

}  // namespace grotto

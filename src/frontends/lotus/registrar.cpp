#include "frontends/lotus/registrar.h"

#include "base/uuid.h"
#include "frontends/lotus/worker_info.h"

namespace grotto::lotus {

Url advertised_url(const LotusConfig& config, const std::string& listening) {
  const std::string& address = config.advertise.empty() ? listening : config.advertise;
  return in_context("lotus.advertise", [&] {
    return Url::parse(address.find("://") == std::string::npos ? "http://" + address : address);
  });
}

Registrar::Registrar(const Config& config, ProverState& state, const Miner& miner,
                     TokenCheck& tokens, SectorSources& sources)
    : state_(state),
      miner_(miner),
      tokens_(tokens),
      sources_(sources),
      roles_(config.lotus->roles) {
  state_.lotus.update([&](LotusStatus& status) {
    for (const Lane role : roles_) status.registrations[role] = {false, "the daemon is starting"};
  });
}

void Registrar::start(const Url& ours) {
  thread_ = std::jthread([this, ours](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    while (!stop.stop_requested()) {
      try {
        poll(ours, stop);
      } catch (const std::exception& error) {
        for (const Lane role : roles_) report(role, {false, error.what()});
      }
      std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(2),
                                             [] { return false; });
    }
  });
}

void Registrar::drain() {
  thread_.request_stop();
  const std::scoped_lock lock(mutex_);
  is_draining_ = true;
  state_.lotus.update([](LotusStatus& status) {
    for (auto& [role, registration] : status.registrations)
      registration = {false, "the daemon is shutting down"};
  });
}

std::string Registrar::session(Lane role) const {
  const std::scoped_lock lock(mutex_);
  if (is_draining_) throw Error(Cause::host, "the daemon is shutting down");
  // To a miner that knew an earlier process here, all zeros say that that worker has closed.
  return sessions_[role].empty() ? "00000000-0000-0000-0000-000000000000" : sessions_[role];
}

Message Registrar::task_types(Lane role) const {
  Message types = Message::object();
  const std::scoped_lock lock(mutex_);
  for (const ProofKind kind : kinds_with_keys_) {
    if (policy_of(kind).lane == role) types[std::string(task_type_of(kind))] = Message::object();
  }
  return types;
}

void Registrar::poll(const Url& ours, const std::stop_token& stop) {
  if (const std::string session = miner_.call("Session"); session != miner_session_) {
    tokens_.forget();
    connected_.clear();
    identity_ = MinerIdentity::ask(miner_);
    miner_session_ = session;
  }
  look_for_stores(stop);
  for (const Lane role : roles_) {
    if (stop.stop_requested()) return;
    try {
      const std::string missing = look_for_keys(role);
      if (!connected_.contains(role)) connect(role, ours);
      report(role,
             {true, fmt::format("miner {} at {}{}", identity_->actor, miner_.address(), missing)});
    } catch (const Error& error) {
      report(role, {false, error.what()});
    }
  }
}

void Registrar::look_for_stores(const std::stop_token& stop) {
  std::vector<std::string> faults = sources_.identify_stores([&](uint64_t, uint64_t) {
    if (stop.stop_requested()) throw Error(Cause::host, "the daemon is shutting down");
  });
  for (const std::string& fault : faults) {
    if (std::ranges::count(store_faults_, fault) == 0)
      state_.log.warn("lotus.stores: its sectors are asked of the miner for now: " + fault);
  }
  store_faults_ = std::move(faults);
}

// The miner does not fall back to its own prover when a worker fails, so a task is offered only
// once it can be proved. Throws if the role has none. Otherwise returns a remark on any that it
// lacks.
std::string Registrar::look_for_keys(Lane role) {
  std::optional<Error> fault;
  std::string remark;
  for (const ProofKind kind : kProofKinds) {
    if (policy_of(kind).lane != role || task_types(role).contains(task_type_of(kind))) continue;
    const CircuitId id{kind, identity_->size};
    try {
      const CircuitReadiness circuit = state_.judge_readiness().of(id);
      if (circuit.state == CircuitReadiness::State::not_ready)
        throw Error(Cause::bad_key, "{} is not ready: {}", id.name(), circuit.reason);
      if (kind == ProofKind::winning) state_.engine.preload(id);
      const std::scoped_lock lock(mutex_);
      kinds_with_keys_.insert(kind);
    } catch (const Error& error) {
      if (!fault) fault = error;
      remark =
          fmt::format(", but not for {}, for want of the {} key", task_type_of(kind), id.name());
    }
  }
  if (task_types(role).empty()) throw Error(*fault);
  return remark;
}

// Each attempt has a new UUID, since a PoSt worker that registers twice can crash the miner.
void Registrar::connect(Lane role, const Url& ours) {
  {
    const std::scoped_lock lock(mutex_);
    sessions_[role] = make_uuid();
  }
  miner_.call("WorkerConnect", Message::array({(ours / role_name(role) / "rpc/v0").text()}));
  connected_.insert(role);
}

void Registrar::report(Lane role, const LotusStatus::Registration& registration) {
  const std::scoped_lock lock(mutex_);
  if (is_draining_ || state_.lotus.read().registrations[role] == registration) return;
  state_.lotus.update([&](LotusStatus& status) { status.registrations[role] = registration; });
  const std::string line = registration.describe(role);
  registration.is_registered ? state_.log.info(line) : state_.log.warn(line);
}

}  // namespace grotto::lotus

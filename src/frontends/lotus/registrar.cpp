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

Registrar::Registrar(const LotusConfig& config, ApiInfo api_info, Url ours, ProverState& state,
                     TokenCheck& tokens, MinerBoard& board, SealingService* sealing)
    : config_(config),
      state_(state),
      miner_(std::move(api_info)),
      ours_(std::move(ours)),
      tokens_(tokens),
      board_(board),
      sealing_(sealing) {}

void Registrar::start() {
  if (thread_.joinable()) return;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    while (!stop.stop_requested()) {
      try {
        poll(stop);
      } catch (const std::exception& error) {
        for (const Lane role : config_.roles) report(role, {false, error.what()});
      }
      std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(2),
                                             [] { return false; });
    }
  });
}

void Registrar::withdraw(const std::string& reason) {
  thread_.request_stop();
  const std::scoped_lock lock(mutex_);
  why_withdrawn_ = reason;
  miner_.hang_up();
  board_.update([&](LotusStatus::Miner& status) {
    for (auto& [role, registration] : status.registrations) registration = {false, reason};
  });
}

void Registrar::make_way() {
  withdraw("its settings are being reloaded");
  thread_ = {};
}

std::string Registrar::session(Lane role) const {
  std::unique_lock lock(mutex_);
  if (why_withdrawn_) throw Error(Cause::host, "{}", *why_withdrawn_);
  // To a miner that knew an earlier process here, all zeros say that that worker has closed.
  if (sessions_[role].empty()) return "00000000-0000-0000-0000-000000000000";
  std::string session = sessions_[role];
  lock.unlock();
  require_offer(role);
  return session;
}

// The miner takes a worker that lists no PoSt for a sealing worker, so a PoSt is always listed.
Message Registrar::task_types(Lane role) const {
  std::unique_lock lock(mutex_);
  const std::optional<MinerIdentity> identity = identity_;
  lock.unlock();
  Message types = Message::object();
  if (!identity) return types;
  const Offer offer = offers_.of(role, identity->size);
  for (const ProofKind kind : kProofKinds) {
    if (policy_of(kind).lane == role && (role != Lane::sealing || !offer.withheld.contains(kind)))
      types[std::string(task_type_of(kind))] = Message::object();
  }
  return types;
}

// Throws with the reason if the role can prove nothing now.
Offer Registrar::require_offer(Lane role) const {
  std::unique_lock lock(mutex_);
  if (miner_fault_) throw Error(*miner_fault_);
  const MinerIdentity identity = identity_.value();
  lock.unlock();
  if (role == Lane::sealing) require_sole_sealer(identity.id);
  Offer offer = offers_.of(role, identity.size);
  if (offer.kinds.empty()) throw Error(Cause::host, "{}", offer.withheld.begin()->second);
  return offer;
}

void Registrar::poll(const std::stop_token& stop) {
  check_miner();
  for (const Lane role : config_.roles) {
    if (stop.stop_requested()) return;
    try {
      report(role, {true, register_role(role)});
    } catch (const Error& error) {
      report(role, {false, error.what(), offers_.is_paused(role)});
    }
  }
}

// Returns what the status says of it.
std::string Registrar::register_role(Lane role) {
  if (role == Lane::winning) offers_.load_winning_key(identity_->size);
  if (role == Lane::sealing) {
    require_sole_sealer(identity_->id);
    sealing_->connect(identity_->id, miner_.info(), config_);
  }
  std::string detail = fmt::format("miner {} at {}", identity_->actor, miner_.address());
  for (const auto& [kind, reason] : require_offer(role).withheld)
    detail += fmt::format(", but not for {}, since {}", task_type_of(kind), reason);
  if (!connected_.contains(role)) connect(role);
  return detail;
}

// An actor's results go to one address, so only the first of its tables may take sealing calls.
void Registrar::require_sole_sealer(uint64_t actor) const {
  for (const LotusStatus::Miner& miner : state_.lotus.read().miners) {
    if (miner.actor != actor || !miner.registrations.contains(Lane::sealing)) continue;
    if (miner.name == config_.name) return;
    throw bad_input("the table {} has this role for the same miner, {}", quote(miner.name), actor);
  }
}

// While we cannot call the miner, we can neither find a sector nor return a proof.
void Registrar::check_miner() {
  try {
    const std::string session = MinerIdentity::session_of(miner_);
    std::optional<MinerIdentity> identity = identity_;
    if (session != miner_session_) {
      tokens_.forget();
      connected_.clear();
      identity = MinerIdentity::ask(miner_);
      board_.update([&](LotusStatus::Miner& status) { status.actor = identity->id; });
      miner_session_ = session;
    }
    const std::scoped_lock lock(mutex_);
    identity_ = identity;
    miner_fault_.reset();
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    miner_fault_ = error;
    throw;
  }
}

// Each attempt has a new UUID, since a PoSt worker that registers twice can crash the miner.
void Registrar::connect(Lane role) {
  {
    const std::scoped_lock lock(mutex_);
    sessions_[role] = make_uuid();
  }
  miner_.call("WorkerConnect", Message::array({(ours_ / role_name(role) / "rpc/v0").text()}));
  connected_.insert(role);
}

void Registrar::report(Lane role, const LotusStatus::Registration& registration) {
  const std::scoped_lock lock(mutex_);
  if (why_withdrawn_ || board_.read().registrations[role] == registration) return;
  board_.update([&](LotusStatus::Miner& status) { status.registrations[role] = registration; });
  const std::string line =
      fmt::format("Lotus {}{}: {}registered: {}", role_name(role), for_miner(config_.name),
                  registration.is_registered ? "" : "not ", registration.detail);
  registration.is_registered || registration.is_paused ? state_.log.info(line)
                                                       : state_.log.warn(line);
}

}  // namespace grotto::lotus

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
                     TokenCheck& tokens, MinerBoard& board)
    : state_(state), miner_(miner), tokens_(tokens), board_(board), roles_(config.lotus->roles) {
  board_.update([&](LotusStatus::Miner& status) {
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
  board_.update([](LotusStatus::Miner& status) {
    for (auto& [role, registration] : status.registrations)
      registration = {false, "the daemon is shutting down"};
  });
}

std::string Registrar::session(Lane role) const {
  std::unique_lock lock(mutex_);
  if (is_draining_) throw Error(Cause::host, "the daemon is shutting down");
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
  const SectorSize size = identity_.value().size;
  lock.unlock();
  Offer offer = offers_.of(role, size);
  if (offer.kinds.empty()) throw Error(Cause::host, "{}", offer.withheld.begin()->second);
  return offer;
}

void Registrar::poll(const Url& ours, const std::stop_token& stop) {
  check_miner();
  for (const Lane role : roles_) {
    if (stop.stop_requested()) return;
    try {
      if (role == Lane::winning) offers_.load_winning_key(identity_->size);
      std::string detail = fmt::format("miner {} at {}", identity_->actor, miner_.address());
      for (const auto& [kind, reason] : require_offer(role).withheld)
        detail += fmt::format(", but not for {}, since {}", task_type_of(kind), reason);
      if (!connected_.contains(role)) connect(role, ours);
      report(role, {true, detail});
    } catch (const Error& error) {
      report(role, {false, error.what()});
    }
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
  if (is_draining_ || board_.read().registrations[role] == registration) return;
  board_.update([&](LotusStatus::Miner& status) { status.registrations[role] = registration; });
  const std::string line =
      fmt::format("Lotus {}{}: {}registered: {}", role_name(role), for_miner(board_.read().name),
                  registration.is_registered ? "" : "not ", registration.detail);
  registration.is_registered ? state_.log.info(line) : state_.log.warn(line);
}

}  // namespace grotto::lotus

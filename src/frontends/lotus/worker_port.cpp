#include "frontends/lotus/worker_port.h"

namespace grotto::lotus {

WorkerPort::WorkerPort(const std::string& address, ProverState& state)
    : state_(state),
      port_(std::in_place, address, std::bind_front(&WorkerPort::serve, this),
            HttpPort::Options{.listener = {state.listener_watch()}}) {}

WorkerPort::~WorkerPort() {
  const std::string closed = address();
  port_.reset();
  state_.readiness.set_listener_fault(closed, "");
}

std::shared_ptr<Worker> WorkerPort::worker() const {
  const std::scoped_lock lock(mutex_);
  return worker_;
}

void WorkerPort::set_worker(std::shared_ptr<Worker> worker) {
  const std::scoped_lock lock(mutex_);
  worker_ = std::move(worker);
  roles_.insert(worker_->config().roles.begin(), worker_->config().roles.end());
}

Exchange::Reply WorkerPort::serve(Exchange& exchange) {
  const Tally under_way(calls_);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (const auto serving = worker()) return serving->serve(exchange, role_at(exchange.path));
    if (exchange.has_hung_up()) throw Error(Cause::host, "the daemon is starting");
  }
}

std::optional<Lane> WorkerPort::role_at(std::string_view path) const {
  const std::scoped_lock lock(mutex_);
  for (const Lane role : roles_) {
    if (path == fmt::format("/{}/rpc/v0", role_name(role))) return role;
  }
  return std::nullopt;
}

}  // namespace grotto::lotus

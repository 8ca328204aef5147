#pragma once

#include "frontends/lotus/worker.h"

namespace grotto::lotus {

// The port that one miner calls. It stays open while a reload replaces the Worker behind it, since
// a miner never repeats a sealing call that failed.
class WorkerPort {
 public:
  // Callers wait until it has a worker.
  WorkerPort(const std::string& address, ProverState& state);
  WorkerPort(const WorkerPort&) = delete;
  WorkerPort& operator=(const WorkerPort&) = delete;
  ~WorkerPort();

  const std::string& address() const { return port_->address(); }
  bool is_idle() const { return calls_ == 0; }

  std::shared_ptr<Worker> worker() const;
  void set_worker(std::shared_ptr<Worker> worker);

 private:
  Exchange::Reply serve(Exchange& exchange);
  std::optional<Lane> role_at(std::string_view path) const;

  ProverState& state_;
  Tally::Total calls_ = 0;
  mutable std::mutex mutex_;
  std::shared_ptr<Worker> worker_;
  // Those of its earlier workers too, since the miner is slow to notice that a role has gone.
  std::set<Lane> roles_;
  std::optional<HttpPort> port_;
};

}  // namespace grotto::lotus

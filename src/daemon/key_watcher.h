#pragma once

#include <future>

#include "service/prover_state.h"

namespace grotto {

// Keeps the readiness board true to the parameter folder, and logs what changes. It preloads the
// configured keys, and tries again when a file arrives or is mended.
class KeyWatcher {
 public:
  // Returns once every file has been examined. The preloads go on in the background.
  KeyWatcher(const Config& config, ProverState& state);

  // Returns whether it has stopped. If not, destruction may wait for ever on a hung mount.
  bool stop();

 private:
  // Changes whenever one of a key's files is written, replaced, removed or given other permissions.
  struct Stamp {
    int failure = 0;  // Of looking at the .params file.
    std::vector<int64_t> figures;

    bool operator==(const Stamp&) const = default;
  };

  struct Watched {
    Stamp latest;
    Stamp examined;
    Clock::time_point next_try;  // After a fault that may pass.
  };

  Stamp stamp_of(const CircuitId& id) const;
  void watch(const std::stop_token& stop);
  void look_again(const CircuitId& id, Watched& watched, const EngineStatus& engine);
  void examine(const CircuitId& id, Watched& watched);
  void preload(const CircuitId& id);
  void log_changes();

  KeyDirectory keys_;
  ProverState& state_;
  std::map<CircuitId, Watched> watched_;
  std::optional<Readiness> logged_;
  std::promise<void> stopped_;
  std::shared_future<void> has_stopped_ = stopped_.get_future();
  std::jthread thread_;
};

}  // namespace grotto

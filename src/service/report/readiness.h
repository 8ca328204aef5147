// The one answer to "can it prove?", which the log and every status report give.
#pragma once

#include <map>
#include <mutex>

#include "engine/keys/circuit_fit.h"
#include "engine/status.h"
#include "service/config/config.h"
#include "service/report/lotus_status.h"

namespace grotto {

struct CircuitReadiness {
  enum class State : uint8_t {
    ready,    // A job would be proved, though its key may have to be loaded first.
    loading,  // Its file is being examined, or its key preloaded.
    not_ready,
  };

  CircuitId id;
  State state = State::ready;
  std::string reason;  // The reason and the fix are empty if the circuit is ready.
  std::string fix;
  bool is_expected = false;  // It is to be preloaded, or its file has been seen.
  bool awaits_test = false;  // No card that it fits is in service until one has passed its test.

  std::string_view state_name() const;
};

struct Readiness {
  std::vector<CircuitReadiness> circuits;
  std::vector<std::string> ailments;   // Why the daemon is not healthy.
  std::vector<std::string> obstacles;  // Why it should be sent no work. The ailments come first.
  std::vector<std::string> notices;    // What fails for some Lotus miners, but not for all.
  std::string why_on_cpu;              // Empty if it has a GPU.
  bool is_on_cpu_unasked = false;
  bool allows_development_keys = false;

  // What an operator has paused, in words. A pause is no obstacle, because PoSts must still come.
  std::vector<std::string> pauses;
  bool is_paused = false;

  bool is_ready() const { return obstacles.empty(); }
  const CircuitReadiness& of(const CircuitId& id) const;

  // For a caller that has another prover to turn to. Empty if a job would be proved in good time.
  std::string why_not_in_time(const CircuitId& id) const;
};

std::vector<std::string> describe_pauses(const EngineStatus& engine);

// What an operator can do about a circuit that is not ready because of this error.
std::string fix_for(const Error& error, const CircuitId& id);

// What has been found out about one circuit's key.
struct KeyFindings {
  enum class Preload : uint8_t { unwanted, under_way, over };

  bool is_examined = false;
  bool has_been_seen = false;
  std::string missing_file;         // The file's name, if the file is absent.
  std::optional<Error> file_fault;  // Seen in the file's head or length.
  std::optional<Error> load_fault;  // Seen only by loading it, or proving with it.
  CircuitFit fit;                   // It has no devices until a sound file has been seen.
  Preload preload = Preload::unwanted;
};

// Collects the findings of whoever watches the keys and the listeners. Any thread may use it.
class ReadinessBoard final : public Observer {
 public:
  ReadinessBoard(const Config& config, const LotusBoard& lotus);

  KeyFindings findings(const CircuitId& id) const;
  void update(const CircuitId& id, const std::function<void(KeyFindings&)>& change);
  void key_found_damaged(const CircuitId& id, const Error& error) override;

  // An empty fault says that the listener works again.
  void set_listener_fault(const std::string& address, const std::string& fault);

  Readiness judge(const EngineStatus& engine) const;

 private:
  const LotusBoard& lotus_;
  bool wants_gpus_;
  bool allows_development_keys_;
  std::string why_on_cpu_;

  mutable std::mutex mutex_;
  std::map<CircuitId, KeyFindings> keys_;
  std::map<std::string, std::string> listener_faults_;
};

}  // namespace grotto

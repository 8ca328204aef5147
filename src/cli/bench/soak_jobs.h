// The jobs of a soak, and what must come of each.
#pragma once

#include <map>

#include "cli/client.h"
#include "filecoin/circuit_id.h"

namespace grotto::cli {

struct SoakJob {
  // How it is sent. The last four are bad inputs.
  enum class Manner : uint8_t {
    prove,
    cancel,
    await,
    hang_up,
    bad_path,
    truncated,
    noise,
    no_kind
  };

  ProofKind kind;
  Manner manner;
  uint64_t seed;

  CircuitId circuit() const;
  std::string name() const;  // "wpost-2k hang-up"
};

// The shares of the kinds and manners are fixed. The seed gives the order, inputs and pauses.
std::vector<SoakJob> plan_soak(size_t count, size_t sealing_count, uint64_t seed);

// Enough to make the daemon start every thread and compile every circuit that `jobs` will need.
std::vector<SoakJob> plan_warm_up(const std::vector<SoakJob>& jobs);

struct SoakResult {
  std::map<std::string, size_t> endings;  // How many were proved, cancelled, and so on.
  std::vector<std::string> faults;
};

// Sends jobs from several threads, and no more after a fault.
class SoakSender {
 public:
  SoakSender(Client client, size_t concurrency)
      : client_(std::move(client)), concurrency_(concurrency) {}

  SoakResult send(const std::vector<SoakJob>& jobs);

 private:
  Client client_;
  size_t concurrency_;
  // Of the latest proof of each kind. Cancels and hang-ups are spread over that long, so that they
  // meet every stage on a fast device as on a slow one.
  std::map<ProofKind, Clock::duration> latencies_;
};

}  // namespace grotto::cli

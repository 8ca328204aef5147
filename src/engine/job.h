// What the engine's callers hand in and get back.
#pragma once

#include <future>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/time.h"
#include "filecoin/request.h"
#include "groth16/urgency.h"

namespace grotto {

using JobId = uint64_t;

// Orders the jobs of one lane.
enum class Priority : uint8_t { low, normal, high, critical };

Priority default_priority(ProofKind kind);

// Sealing, WindowPoSt and WinningPoSt each have a lane, with threads and a queue of its own. A more
// urgent lane always goes first, whatever priority a request claims.
using Lane = Urgency;
inline constexpr size_t kLaneCount = 3;

Lane lane_of(ProofKind kind);

template <class T>
struct PerLane : std::array<T, kLaneCount> {
  T& operator[](Lane lane) { return this->at(static_cast<size_t>(lane)); }
  const T& operator[](Lane lane) const { return this->at(static_cast<size_t>(lane)); }
};

struct Timings {
  Clock::duration queue{};      // From arrival until work began on its witnesses.
  Clock::duration key_load{};   // Of loads that it had to wait for.
  Clock::duration synthesis{};  // These two are sums over the partitions, which overlap.
  Clock::duration device{};
  Clock::duration total{};
};

struct Outcome {
  enum class Status : uint8_t { completed, failed, cancelled };

  Status status = Status::completed;
  Bytes proof;  // Verified.
  std::optional<Error> error;
  std::vector<std::string> warnings;
  Timings timings;
};

struct Ticket {
  JobId id = 0;
  size_t jobs_ahead = 0;
  std::shared_future<Outcome> outcome;
};

}  // namespace grotto

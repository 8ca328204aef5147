// All that the engine does differently for one kind of proof than for another.
#pragma once

#include <array>

#include "filecoin/circuit_id.h"
#include "groth16/urgency.h"

namespace grotto {

// Sealing, WindowPoSt and WinningPoSt each have a lane, with threads and a queue of its own. A
// later lane always goes first, whatever priority a request claims.
enum class Lane : uint8_t { sealing, window, winning };

inline constexpr std::array kLanes{Lane::sealing, Lane::window, Lane::winning};

// Orders the jobs of one lane.
enum class Priority : uint8_t { low, normal, high, critical };

// A share of each device's memory. The keys of one pool share a workspace, and only the keys of the
// reserved pool can evict one another from it.
enum class KeyPool : uint8_t { reserved, common };

inline constexpr std::array kKeyPools{KeyPool::reserved, KeyPool::common};

// When the part of a key that is not on the card is copied into host memory.
enum class Copying : uint8_t {
  never,
  before_proving,  // Every partition reads it, so the copy pays for itself in the first job.
  when_idle,       // A job reads it once, so making the copy first would only delay the proof.
};

struct KindPolicy {
  Lane lane;
  Urgency urgency;  // On a device.
  Priority default_priority;
  KeyPool pool;
  Copying copying;
  bool evicts_to_stay_resident;  // If not, its key streams in whatever room the others leave.
  // Its witnesses are made well before a device is free.
  bool works_ahead;
  // A stopping daemon still takes a proof that is quick, and whose caller has no time to try again.
  bool is_admitted_in_drain = false;
};

inline const KindPolicy& policy_of(ProofKind kind) {
  static constexpr KindPolicy kSealing{.lane = Lane::sealing,
                                       .urgency = Urgency::normal,
                                       .default_priority = Priority::normal,
                                       .pool = KeyPool::common,
                                       .copying = Copying::before_proving,
                                       .evicts_to_stay_resident = true,
                                       .works_ahead = true};
  static constexpr KindPolicy kWindowPost{.lane = Lane::window,
                                          .urgency = Urgency::high,
                                          .default_priority = Priority::high,
                                          .pool = KeyPool::common,
                                          .copying = Copying::when_idle,
                                          .evicts_to_stay_resident = false,
                                          .works_ahead = false};
  static constexpr KindPolicy kWinningPost{.lane = Lane::winning,
                                           .urgency = Urgency::critical,
                                           .default_priority = Priority::critical,
                                           .pool = KeyPool::reserved,
                                           .copying = Copying::never,
                                           .evicts_to_stay_resident = true,
                                           .works_ahead = false,
                                           .is_admitted_in_drain = true};
  return *by_kind(kind, {&kSealing, &kSealing, &kWindowPost, &kWinningPost});
}

// One value for each member of an enumeration.
template <class Enum, class T, size_t kCount>
struct Per : std::array<T, kCount> {
  T& operator[](Enum member) { return this->at(static_cast<size_t>(member)); }
  const T& operator[](Enum member) const { return this->at(static_cast<size_t>(member)); }
};

template <class T>
using PerLane = Per<Lane, T, kLanes.size()>;

template <class T>
using PerPool = Per<KeyPool, T, kKeyPools.size()>;

}  // namespace grotto

#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "engine/kind_policy.h"

namespace grotto {

// Accounts for the host memory that the engine and its front ends hold. Any thread may use it.
//
// Host copies of keys may take most of the budget. The rest is divided into fixed shares for queued
// requests, working memory and loaded keys. So queued requests cannot use up the memory that their
// own proofs need, and sealing cannot fill the queue against a PoSt. Work that outgrows its share
// is charged to the copies' part of the budget, once a copy has given up the room.
class HostLedger {
 public:
  // Some memory in the ledger, given back on destruction. It must not outlive the ledger.
  class Reservation {
   public:
    Reservation() = default;
    Reservation(Reservation&& other) noexcept { *this = std::move(other); }
    Reservation& operator=(Reservation&& other) noexcept;
    ~Reservation() { shrink_to(0); }

    uint64_t bytes() const { return bytes_; }
    void shrink_to(uint64_t bytes);  // Does nothing if it is smaller already.
    Reservation split_off(uint64_t bytes);
    void merge(Reservation other);  // They must be for the same purpose and lane.

   private:
    friend class HostLedger;

    HostLedger* ledger_ = nullptr;
    uint64_t* account_ = nullptr;
    uint64_t bytes_ = 0;
  };

  struct Shares {
    PerLane<uint64_t> queue;
    PerLane<uint64_t> working;  // One share for all lanes: how far each may fill it.
    uint64_t keys;

    // Keys get a small share with GPUs, and most of it if the CPU proves, which holds them whole.
    static Shares of(uint64_t bytes, bool keys_live_on_host, uint64_t upload_quota = 0);
  };

  static uint64_t most_for_copies(uint64_t budget, uint64_t upload_quota = 0);

  HostLedger(uint64_t budget, bool keys_live_on_host, uint64_t upload_quota = 0)
      : budget_(budget), keys_live_on_host_(keys_live_on_host), upload_quota_(upload_quota) {}

  // For a request, and then for the statement decoded from it. Throws with
  // Cause::overloaded if the lane's share of the queue has no room now, and with
  // Cause::unsupported if it never will.
  Reservation reserve_queue(Lane lane, uint64_t bytes);

  uint64_t queue_limit(Lane lane) const;  // What the lane may hold in all, as things are now.

  // For decoding and witnesses. Nothing if there is no room now, though shrinking a copy may make
  // some. Throws with Cause::unsupported if there never will be.
  std::optional<Reservation> reserve_working(Lane lane, uint64_t bytes);

  // Whether `reserve_working` would succeed if the copies gave up `given_up` bytes.
  bool would_have_room(Lane lane, uint64_t bytes, uint64_t given_up) const;

  // For a key's host copy: as much of `wanted` as there is room for, which may be none.
  Reservation reserve_copy(uint64_t wanted);
  uint64_t room_for_copies() const;

  // These two cannot be refused: circuits are few, and each device's pools bound its keys.
  Reservation record_circuit(uint64_t bytes);
  Reservation record_loaded_key(uint64_t bytes);

  uint64_t budget() const { return budget_; }
  uint64_t reserved() const;

 private:
  Reservation take(uint64_t& account, uint64_t bytes);
  Shares shares_beside(uint64_t copies) const;
  uint64_t limit_of_queue(Lane lane) const;
  bool leaves_every_share_enough(uint64_t copies) const;
  bool fits_working_share(Lane lane, uint64_t bytes, uint64_t copies) const;
  uint64_t room_beside(uint64_t copies) const;

  uint64_t budget_;
  bool keys_live_on_host_;
  uint64_t upload_quota_;  // No share includes it, since gRPC keeps its own account.

  mutable std::mutex mutex_;
  PerLane<uint64_t> queue_{};
  uint64_t working_ = 0;
  uint64_t circuits_ = 0;
  uint64_t keys_ = 0;
  uint64_t copies_ = 0;  // Includes the work that is charged to their part of the budget.
};

using Reservation = HostLedger::Reservation;

}  // namespace grotto

// What the engine's callers hand in and get back.
#pragma once

#include <functional>
#include <future>
#include <optional>
#include <set>
#include <string>

#include "base/error.h"
#include "base/time.h"
#include "engine/jobs/host_ledger.h"
#include "filecoin/request.h"
#include "groth16/key_shape.h"

namespace grotto {

using JobId = uint64_t;

// Who asked for a job, and whose sector it is about, as far as that is known.
struct Origin {
  std::string caller;             // Such as "lotus", or a gRPC caller's address.
  std::optional<uint64_t> miner;  // The actor id.
  std::optional<uint64_t> sector;
};

inline std::string miner_address(uint64_t actor_id) { return fmt::format("f0{}", actor_id); }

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
  bool has_timed_out = false;  // It was cancelled because its caller's deadline had passed.
  bool is_cancelled_by_operator = false;  // So its caller still waits, and must be told.
  Bytes proof;                            // Verified.
  std::optional<Error> error;
  std::vector<std::string> warnings;
  Timings timings;
  KeyForm key_form = KeyForm::plain;  // Of the key that its last sums were made with.
  std::set<std::string> cards;        // The labels of the devices that were given its sums.

  std::string_view result_name() const {
    if (has_timed_out) return "timed_out";
    return std::array{"proved", "failed", "cancelled"}.at(static_cast<size_t>(status));
  }

  // Why there is no proof. It is empty if there is one, or if the caller gave the job up.
  std::string cause() const {
    if (error) return error->what();
    if (has_timed_out) return "its caller's deadline passed";
    return is_cancelled_by_operator ? "an operator cancelled it" : "";
  }
};

// Hears a job's outcome once, on any thread and outside the engine's lock, perhaps before the call
// that submitted the job has returned. It must not wait for anything, but may call the engine.
using OnAnswer = std::function<void(const Outcome&)>;

enum class Cancellation : uint8_t { by_caller, by_deadline, by_operator };

struct Submission {
  Request request;
  Priority priority = Priority::normal;
  std::string label;  // The caller's name for the job, which need not be unique.
  OnAnswer on_answer;
  Reservation memory;  // What the front end reserved while receiving the request, if anything.
  Origin
      origin;  // The engine adds the miner and the sector, if the request or its payload has them.
  bool was_accepted = false;  // Its caller has been promised a result, so a pause lets it in.

  // A PoSt's request leaves its sector number at 0, which names no sector.
  Origin full_origin() const {
    Origin full = origin;
    if (!full.miner) full.miner = request.miner_id;
    if (!full.sector && policy_of(request.kind).lane == Lane::sealing)
      full.sector = request.sector_number;
    return full;
  }
};

struct Ticket {
  JobId id = 0;
  size_t jobs_ahead = 0;
  std::shared_future<Outcome> outcome;  // It is ready before `on_answer` is called.
};

}  // namespace grotto

// One piece of work for one thread. The scheduler fills in the inputs, and reads the outputs only
// once the task is over. A task holds whatever it works on, so it may outlast its job.
#pragma once

#include <atomic>
#include <variant>

#include "engine/keys/circuit_fit.h"
#include "engine/keys/held.h"
#include "engine/observer.h"

namespace grotto {
namespace work {

struct Decode {
  Request request;
  Reservation scratch;
  std::shared_ptr<Held<Statement>> statement;  // It starts with the request's reservation.
};

// Opens a key's files, and compiles its circuit unless that is given.
struct OpenFiles {
  std::shared_ptr<const Held<Circuit>> circuit;
  bool may_use_derived_key = true;

  std::shared_ptr<OpenKey> opened;
  CircuitFit fit;
};

struct MakeWitness {
  std::shared_ptr<const Held<Statement>> statement;
  std::shared_ptr<const Held<Circuit>> circuit;
  std::shared_ptr<Held<Witness>> witness;
};

// Assembles a partition's proof and verifies it. A wrong proof fails with Cause::device.
struct Verify {
  std::shared_ptr<const Held<Statement>> statement;
  std::shared_ptr<const VerifyingKey> key;
  KeySums sums;

  Bytes proof;
};

struct ShrinkCopy {
  std::shared_ptr<OpenKey> source;
  uint64_t bytes_to_keep = 0;
};

struct TestDevice {
  bool gave_known_answer = false;
};

struct Load {
  Room room;

  bool files_had_changed = false;  // Nothing was loaded, because they have to be opened again.
};

struct GrowCopy {
  CopyExtent extent;
  uint64_t most_bytes = 0;

  std::optional<std::string> warning;
};

struct Unload {};

struct SumQuotient {
  SharedWitness witness;

  QuotientSum result;
};

struct SumWitnesses {
  std::vector<SharedWitness> batch;

  BatchSums result;
};

}  // namespace work

struct TaskDetails {
  Lane lane = Lane::sealing;
  JobTag job;                      // The one that it was started for, if any.
  std::vector<size_t> partitions;  // Of that job.
  std::optional<CircuitId> circuit;
  std::optional<size_t> device;
  std::shared_ptr<DeviceKey> key;  // For a task that uses one on the device.
  bool has_seat = false;           // Witness sums that ride their key's carousel.
};

struct Task : TaskDetails {
  using Work = std::variant<work::Decode, work::OpenFiles, work::MakeWitness, work::Verify,
                            work::ShrinkCopy, work::TestDevice, work::Load, work::GrowCopy,
                            work::Unload, work::SumQuotient, work::SumWitnesses>;

  Work work;

  // Outputs.
  Clock::time_point began{};
  Clock::time_point ended{};
  std::optional<Error> error{};
  bool was_stopped = false;

  std::atomic<Clock::time_point> last_progress{};  // Written while the task runs.

  // Only the Scheduler writes these three.
  Clock::time_point launched{};
  std::atomic<bool> must_stop = false;  // Work that cannot be interrupted ignores it.
  bool is_given_up = false;             // The task stalled, and its jobs went on without it.

  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(work) || ...);
  }

  template <class Kind>
  const Kind& as() const {
    return std::get<Kind>(work);
  }

  bool is_sum() const { return is<work::SumQuotient, work::SumWitnesses>(); }
  const DeviceUse& device_use() const {  // Of a sum that has been made.
    return is<work::SumQuotient>() ? as<work::SumQuotient>().result.use
                                   : as<work::SumWitnesses>().result.use;
  }
  bool failed_with(Cause cause) const { return error && error->cause() == cause; }
};

using SharedTask = std::shared_ptr<Task>;

}  // namespace grotto

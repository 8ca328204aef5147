// One try at getting something from a store, which may fail or hang.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace grotto::sectors {

// How a read tells its supervisor what it is doing.
class ReadWatch {
 public:
  virtual ~ReadWatch() = default;

  // Starts the time limit afresh. If it passes, the fault names `what`.
  virtual void waiting_for(const std::string& what) = 0;

  // Runs `work` when a core is free, with no time limit, so that a busy host fails no sector.
  virtual void compute(const std::function<void()>& work) = 0;

  // It is stopped once nobody wants the read's result.
  virtual std::stop_token abandonment() const = 0;
};

// The cause of an Error that `run` throws says what is known:
//
//   bad_input    The data is missing or damaged. This is believed after a few tries.
//   host         The store failed, which may pass. It is tried until the time is up.
//   unsupported  We are refused. This is believed after a few tries, and is our own trouble.
//   any other    We are short of something. It is tried until the time is up, and is our own too.
struct Read {
  std::string source;  // A disk, or one address of it: reads of one source may all hang together.
  std::string name;
  // It may run several times at once, and outlive the call that started it, so it must own all that
  // it uses.
  std::function<std::string(ReadWatch&)> run;
  // Reads that name the same copy reach the same files. If one of them got through, a refusal of
  // another is only a stale address, and not our own trouble.
  std::string copy;
};

// The reads that could each give one result, best first.
using Alternatives = std::vector<Read>;

struct ReadResult {
  std::string value;
  std::optional<std::string> fault;  // Of every alternative, if none gave a value.
  bool is_our_trouble = false;       // Some copy was not read, through no fault of its store.
  std::string setback;               // A fault that was met on the way to the value.

  // Throws bad_input with the fault, or Cause::host if the trouble is ours.
  const std::string& value_or_throw() const {
    if (fault) throw Error(is_our_trouble ? Cause::host : Cause::bad_input, "{}", *fault);
    return value;
  }
};

}  // namespace grotto::sectors

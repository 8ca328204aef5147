#pragma once

#include <list>
#include <map>

#include "base/progress.h"
#include "sectors/attempt.h"
#include "sectors/patience.h"

namespace grotto::sectors {

// Runs reads that may fail or hang, many at a time, and gives one up only as a last resort. A read
// of a dead disk or NFS server cannot be interrupted, so it keeps its thread until it returns. Any
// thread may use this class.
class Readers {
 public:
  static constexpr Clock::duration kDefaultLimit = std::chrono::seconds(30);
  static constexpr size_t kAtOncePerSource = 32;  // Enough to keep an array of disks seeking.
  static constexpr size_t kAtOnce = 256;
  // A further read of a source that holds this many threads fails as our own trouble.
  static constexpr size_t kMostThreadsPerSource = 8192;

  explicit Readers(Clock::duration limit) : limit_(limit) {}
  Readers(const Readers&) = delete;
  Readers& operator=(const Readers&) = delete;
  ~Readers() = default;  // Waits for every read, so end the process without it unless `is_idle`.

  Clock::duration limit() const { return limit_; }
  bool is_idle() const;

  // Gives a result for each set of alternatives, in their order. A result has a fault only if every
  // one of its alternatives was tried.
  std::vector<ReadResult> run(std::vector<Alternatives> wanted, const Patience& patience,
                              const Progress& progress = ignore_progress);

  // Tries the read once, and throws its fault if it has one.
  std::string run_once(Read read, const Progress& progress = ignore_progress);

 private:
  friend class ReadBatch;

  Clock::duration limit_;
  mutable std::mutex mutex_;
  std::condition_variable attempt_ended_;
  // When each source used up a call's budget with no answer, unless it has answered since.
  std::map<std::string, Clock::time_point> found_dead_;
  std::list<std::unique_ptr<Attempt>> left_behind_;
};

}  // namespace grotto::sectors

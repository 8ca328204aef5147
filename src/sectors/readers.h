#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/progress.h"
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
};

struct Read {
  std::string source;  // A store or a server: reads of one source may all hang together.
  std::string name;    // Tells it from the other reads of its source.
  // It may outlive the call that started it, so it must own all that it uses.
  std::function<std::string(ReadWatch&)> run;
};

struct ReadResult {
  std::string value;
  std::optional<std::string> fault;
};

// Runs reads that may hang, many at a time and each under a time limit. A read of a dead disk or
// NFS server cannot be interrupted, so one that passes the limit keeps its thread until it returns.
// Any thread may use this class.
class Readers {
 public:
  static constexpr Clock::duration kDefaultLimit = std::chrono::seconds(30);
  static constexpr size_t kAtOncePerSource = 32;  // Enough to keep an array of disks seeking.
  static constexpr size_t kAtOnce = 256;
  // After this many of a source's reads have hung, with no answer between, the rest are not tried.
  static constexpr size_t kMostUnanswered = 64;

  explicit Readers(Clock::duration limit);
  Readers(const Readers&) = delete;
  Readers& operator=(const Readers&) = delete;
  ~Readers();  // Waits for every read, so end the process without it unless `is_idle`.

  Clock::duration limit() const { return limit_; }
  bool is_idle() const;

  // The results are in the order of the reads. A read's fault is a time-out or a bad_input that it
  // throws. Any other exception is not that read's fault alone, and is thrown from here.
  std::vector<ReadResult> run(std::vector<Read> reads, const Progress& progress = ignore_progress);

  // Throws bad_input with the read's fault, if it has one.
  std::string run_one(Read read);

 private:
  struct Running;
  class Batch;

  Clock::duration limit_;
  mutable std::mutex mutex_;
  std::condition_variable read_ended_;
  std::list<std::unique_ptr<Running>> left_behind_;
};

}  // namespace grotto::sectors

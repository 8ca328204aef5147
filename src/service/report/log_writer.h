#pragma once

#include <atomic>

#include "base/mailbox.h"
#include "base/os/standard_stream.h"

namespace grotto {

// Takes the log's lines to a standard stream. While that is being read, a line is out when `write`
// returns. When it is not, lines are kept up to a limit and then dropped, and nobody waits.
class LogWriter {
 public:
  static constexpr size_t kMostLines = 1024;
  static constexpr size_t kMostBytes = 4 * kMiB;

  // Gives the line that says how many were dropped.
  using DescribeLoss = std::function<std::string(uint64_t count)>;

  LogWriter(Stream stream, DescribeLoss describe_loss)
      : describe_loss_(std::move(describe_loss)), output_(stream) {}
  LogWriter(const LogWriter&) = delete;
  LogWriter& operator=(const LogWriter&) = delete;
  ~LogWriter();  // Waits only a moment for a reader to take the lines that are left.

  void write(std::string line);  // With its newline.
  uint64_t dropped_lines() const { return dropped_; }

 private:
  void deliver(const std::string& line);
  bool put(std::string_view line) const;

  DescribeLoss describe_loss_;
  StandardStream output_;
  std::atomic<size_t> waiting_bytes_ = 0;
  std::atomic<uint64_t> dropped_ = 0;
  uint64_t reported_ = 0;  // Dropped lines announced so far, by the mailbox's thread.
  std::atomic<Clock::time_point> give_up_at_ = Clock::time_point::max();
  Mailbox mailbox_{kMostLines};
};

}  // namespace grotto

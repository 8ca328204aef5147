#pragma once

#include <atomic>

#include "engine/observer.h"
#include "service/config/config.h"
#include "service/report/device_numbers.h"
#include "service/report/log_writer.h"

namespace grotto {

// The daemon's log. Callers' text is always quoted. A reader that has
// stopped reading holds up nobody: see LogWriter.
class Log final : public Observer {
 public:
  // `with_timeline` adds cuzk's TIMELINE lines, which go to standard error whatever `stream` is.
  Log(const std::string& level, LogFormat format, bool with_timeline, Stream stream = Stream::error,
      DeviceNumbers device_numbers = {});

  uint64_t dropped_lines() const {
    return writer_.dropped_lines() + (timeline_writer_ ? timeline_writer_->dropped_lines() : 0);
  }

  void set_level(const std::string& level);  // From any thread.

  void info(std::string_view message) const;
  void warn(std::string_view message) const;
  void error(std::string_view message) const;

  void stage_ended(const StageRecord& record) override;
  void key_opened(const CircuitId& id, KeyForm form, const std::string& path) override;
  void retried(const JobTag& job, size_t device, const Error& error) override;
  void job_ended(const JobTag& job, const Outcome& outcome) override;
  void service_changed(size_t device, const DeviceStatus& status) override;
  void remarked(const std::string& message) override { info(message); }
  void warned(const std::string& message) override { warn(message); }
  void refused(const JobTag& job, const Error& error) const;
  void refused_without_kind(const std::string& label, const std::string& caller,
                            const Error& error) const;

  // `subject` is "the daemon" or a card's label.
  void pause_changed(std::string_view subject, bool is_paused, const std::string& caller) const;
  void started() const;  // Says which Grotto this is.

 private:
  struct Entry;

  std::string line_of(const Entry& entry) const;
  std::string describe_loss(uint64_t count) const;
  void write(const Entry& entry) const;
  void write_timeline(const StageRecord& record);

  std::atomic<int> least_level_;  // As spdlog numbers them.
  LogFormat format_;
  bool with_timeline_;
  DeviceNumbers device_numbers_;
  Clock::time_point start_ = Clock::now();
  mutable LogWriter writer_;
  std::optional<LogWriter> timeline_writer_;  // Only if `writer_` has another stream.
};

}  // namespace grotto

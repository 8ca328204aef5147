#pragma once

#include <memory>

#include "engine/observer.h"
#include "server/config.h"

namespace spdlog {
class logger;
}

namespace grotto {

// The daemon's log, on standard error. Callers' text is always quoted.
class Log final : public Observer {
 public:
  // `with_timeline` adds cuzk's TIMELINE lines.
  Log(const std::string& level, LogFormat format, bool with_timeline);

  // gRPC and protobuf write to standard error too. This holds for the whole process.
  static void make_libraries_write_json();

  void info(std::string_view message) const;
  void warn(std::string_view message) const;
  void error(std::string_view message) const;

  void stage_ended(const StageRecord& record) override;
  void retried(const JobTag& job, size_t device, const Error& error) override;
  void job_ended(const JobTag& job, const Outcome& outcome) override;
  void service_changed(size_t device, const DeviceStatus& status) override;
  void refused(const JobTag& job, const Error& error) const;

 private:
  struct Entry;

  void write(const Entry& entry) const;
  void write_timeline(const StageRecord& record);

  std::shared_ptr<spdlog::logger> logger_;
  LogFormat format_;
  bool with_timeline_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace grotto

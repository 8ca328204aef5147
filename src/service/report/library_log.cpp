#include "service/report/library_log.h"

#ifdef GROTTO_LIBRARIES_LOG_TO_ABSEIL
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink_registry.h>
#else
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#endif

#include <map>
#include <mutex>

namespace grotto {
namespace {

// The libraries' hooks are plain functions for the whole process, so they need a static to find the
// log. Between one LibraryLog and the next, their messages are discarded.
class HookTarget {
 public:
  static HookTarget& instance() {
    static HookTarget& target = *new HookTarget;  // gRPC's threads may log after main returns.
    return target;
  }

  void set(const Log* log) {
    const std::scoped_lock lock(mutex_);
    log_ = log;
  }

  // Each line of a library's source is heard once in ten seconds. gRPC reports every failed TLS
  // handshake, and strangers must not be able to fill the log.
  void warn(std::string_view file, int line, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    Clock::time_point& quiet_until = quiet_until_[{std::string(file), line}];
    if (log_ == nullptr || Clock::now() < quiet_until) return;
    quiet_until = Clock::now() + std::chrono::seconds(10);
    const bool is_protobufs = file.find("google/protobuf/") != std::string_view::npos;
    log_->warn(fmt::format("{}: {}", is_protobufs ? "protobuf" : "gRPC", message));
  }

 private:
  std::mutex mutex_;
  const Log* log_ = nullptr;
  std::map<std::pair<std::string, int>, Clock::time_point> quiet_until_;
};

#ifdef GROTTO_LIBRARIES_LOG_TO_ABSEIL
void install_hooks() {
  struct Sink final : absl::LogSink {
    void Send(const absl::LogEntry& entry) override {
      HookTarget::instance().warn(entry.source_filename(), entry.source_line(),
                                  entry.text_message());
    }
  };
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::InitializeLog();
  absl::AddLogSink(new Sink);  // Abseil keeps it for the life of the process.
}
#else
void install_hooks() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    HookTarget::instance().warn(entry->file, entry->line, entry->message);
  });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel /*level*/, const char* file, int line,
         const std::string& message) { HookTarget::instance().warn(file, line, message); });
}
#endif

}  // namespace

LibraryLog::LibraryLog(const Log& log) {
  static std::once_flag once;
  std::call_once(once, install_hooks);
  HookTarget::instance().set(&log);
}

LibraryLog::~LibraryLog() { HookTarget::instance().set(nullptr); }

}  // namespace grotto

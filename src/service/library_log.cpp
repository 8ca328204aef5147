#include "service/library_log.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>

#include <map>
#include <mutex>

namespace grotto {
namespace {

// The libraries' hooks are plain functions for the whole process, so they need a static to find the
// log. Between one LibraryLog and the next, their messages are discarded.
class HookTarget {
 public:
  static HookTarget& instance() {
    static HookTarget target;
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

}  // namespace

LibraryLog::LibraryLog(const Log& log) {
  HookTarget::instance().set(&log);
  gpr_set_log_function([](gpr_log_func_args* entry) {
    HookTarget::instance().warn(entry->file, entry->line, entry->message);
  });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel /*level*/, const char* file, int line,
         const std::string& message) { HookTarget::instance().warn(file, line, message); });
}

LibraryLog::~LibraryLog() { HookTarget::instance().set(nullptr); }

}  // namespace grotto

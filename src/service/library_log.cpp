#include "service/library_log.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>

#include <shared_mutex>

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
    const std::unique_lock lock(mutex_);
    log_ = log;
  }

  void warn(std::string_view library, std::string_view message) {
    const std::shared_lock lock(mutex_);
    if (log_ != nullptr) log_->warn(fmt::format("{}: {}", library, message));
  }

 private:
  std::shared_mutex mutex_;
  const Log* log_ = nullptr;
};

}  // namespace

LibraryLog::LibraryLog(const Log& log) {
  HookTarget::instance().set(&log);
  gpr_set_log_function(
      [](gpr_log_func_args* entry) { HookTarget::instance().warn("gRPC", entry->message); });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel /*level*/, const char* /*file*/, int /*line*/,
         const std::string& message) { HookTarget::instance().warn("protobuf", message); });
}

LibraryLog::~LibraryLog() { HookTarget::instance().set(nullptr); }

}  // namespace grotto

#pragma once

#include <mutex>
#include <string>

#include "base/progress.h"
#include "base/time.h"

namespace grotto::cli {

// Shows long work on standard error: a bar on a terminal, and now and then a line anywhere else.
// Work that ends quickly shows nothing.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void clear();
  void show(std::string_view task, uint64_t done, uint64_t total);

  Progress of(std::string task) {
    return
        [this, task = std::move(task)](uint64_t done, uint64_t total) { show(task, done, total); };
  }

 private:
  std::mutex mutex_;
  Clock::time_point last_shown_ = Clock::now();
  bool is_on_screen_ = false;
};

}  // namespace grotto::cli

#pragma once

#include <csignal>

#include "daemon/daemon.h"

namespace grotto::cli {

// Keeps the signals that terminals, log rotation and limits send from ending the process.
void ignore_harmless_signals();

// The daemon's signals. It blocks them, so it must be made before any thread starts.
class Signals {
 public:
  Signals();

  // Waits a moment for one, and logs it.
  Order await_order(const Log& log);

 private:
  sigset_t awaited_{};
  std::optional<Clock::time_point> first_order_;
};

}  // namespace grotto::cli

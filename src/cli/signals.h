#pragma once

#include <csignal>

#include "daemon/daemon.h"

namespace grotto::cli {

// Keeps the signals that terminals, log rotation and limits send from ending the process.
void ignore_harmless_signals();

// Keeps the daemon's signals waiting until a Signals takes them. Threads inherit this, so it must
// come before any starts.
void hold_daemon_signals();

// Turns the daemon's signals into orders.
class Signals {
 public:
  // Waits a moment for one, and logs it.
  Order await_order(const Log& log);

 private:
  std::optional<Clock::time_point> first_order_;
};

}  // namespace grotto::cli

#include "cli/signals.h"

#include <cstring>

namespace grotto::cli {
namespace {

// SIGPWR is how LXC stops a container.
constexpr std::array kStopping{SIGINT, SIGTERM, SIGQUIT, SIGPWR};

// By custom these reload a daemon or reopen its log, and a terminal sends SIGHUP as it closes.
constexpr std::array kReloading{SIGHUP, SIGUSR1, SIGUSR2};

// A wrapper such as `timeout` passes a signal on twice, to its child and to its process group.
constexpr auto kLongestEcho = std::chrono::milliseconds(250);

sigset_t daemon_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kStopping) sigaddset(&signals, number);
  for (const int number : kReloading) sigaddset(&signals, number);
  return signals;
}

}  // namespace

void ignore_harmless_signals() {
  for (const int number : kReloading) std::signal(number, SIG_IGN);
  // With these ignored, the write that would raise one fails instead.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

// Linux keeps a signal that is blocked, even one that is also ignored.
void hold_daemon_signals() {
  const sigset_t signals = daemon_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  ignore_harmless_signals();
}

Order Signals::await_order(const Log& log) {
  constexpr timespec kMoment{.tv_nsec = 100'000'000};
  const sigset_t awaited = daemon_signals();
  const int number = sigtimedwait(&awaited, nullptr, &kMoment);
  if (number <= 0) return Order::go_on;

  const std::string name = fmt::format("SIG{}", sigabbrev_np(number));
  if (number == SIGHUP && !first_order_) return Order::reload;
  if (std::ranges::count(kReloading, number) > 0) {
    log.info(name + (first_order_ ? " is ignored, since the daemon is stopping"
                                  : " is ignored: SIGHUP reloads the configuration"));
    return Order::go_on;
  }
  // Only a person ends the drain early, since supervisors repeat SIGTERM as a matter of course.
  if (first_order_ && number == SIGINT && Clock::now() - *first_order_ > kLongestEcho) {
    log.warn("SIGINT came during the drain: the jobs that are left fail now");
    return Order::stop_now;
  }
  if (!first_order_) {
    first_order_ = Clock::now();
    log.info(name + " came; Ctrl-C would now end the drain early");
  }
  return Order::drain;
}

}  // namespace grotto::cli

#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

namespace grotto::cli {

constexpr const char* kClearLine = "\r\033[K";

void ProgressBar::clear() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_on_screen_, false)) std::fputs(kClearLine, stderr);
}

void ProgressBar::show(std::string_view task, uint64_t done, uint64_t total) {
  const std::scoped_lock lock(mutex_);
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (total == 0 || seconds_since(last_shown_) < (is_terminal ? 0.2 : 10)) return;
  last_shown_ = Clock::now();

  constexpr size_t kWidth = 30;
  const std::string bar =
      fmt::format("{} [{:<{}}] {:3}%", task, std::string(kWidth * done / total, '#'), kWidth,
                  100 * done / total);
  is_on_screen_ = is_terminal;
  fmt::print(stderr, "{}{}{}", is_terminal ? kClearLine : "", bar, is_terminal ? "" : "\n");
}

}  // namespace grotto::cli

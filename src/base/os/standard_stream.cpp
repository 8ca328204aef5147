#include "base/os/standard_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "base/time.h"

namespace grotto {
namespace {

// Another process may fill a shared pipe between poll and write. Setting O_NONBLOCK on the stream
// itself would change it for that process too.
int reopen_if_pipe(int number) {
  struct stat status{};
  if (fstat(number, &status) != 0 || !S_ISFIFO(status.st_mode)) return -1;
  return open(("/proc/self/fd/" + std::to_string(number)).c_str(),
              O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

}  // namespace

StandardStream::StandardStream(Stream stream)
    : number_(static_cast<int>(stream)), own_pipe_(reopen_if_pipe(number_)) {}

bool StandardStream::write(std::string_view text,
                           const std::function<bool()>& should_give_up) const {
  pollfd output{own_pipe_.number() >= 0 ? own_pipe_.number() : number_, POLLOUT};
  while (!text.empty()) {
    if (poll(&output, 1, 0) <= 0) {
      if (should_give_up()) return false;
      poll(&output, 1, 100);
      continue;
    }
    // When poll says that a pipe has room, it promises only PIPE_BUF bytes.
    const ssize_t count = ::write(output.fd, text.data(), std::min<size_t>(text.size(), PIPE_BUF));
    if (count < 0 && errno != EAGAIN && errno != EINTR) return false;
    if (count > 0) text.remove_prefix(count);
  }
  return true;
}

void write_last_words(std::string_view text) {
  const Clock::time_point end = Clock::now() + std::chrono::seconds(2);
  StandardStream(Stream::error).write(text, [&] { return Clock::now() > end; });
}

}  // namespace grotto

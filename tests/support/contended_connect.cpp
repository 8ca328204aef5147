// For LD_PRELOAD. As each TCP connection is begun, it does what Abseil does when a thread has to
// wait for one of gRPC's locks, which otherwise happens at that moment only rarely.
#include <absl/base/internal/sysinfo.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved names.
extern "C" int connect(int descriptor, const sockaddr* address, socklen_t size) {
  const auto result = syscall(SYS_connect, descriptor, address, size);
  if (result < 0 && errno == EINPROGRESS) {
    std::fputs("contended connect\n", stderr);
    absl::base_internal::NominalCPUFrequency();
  }
  return static_cast<int>(result);
}

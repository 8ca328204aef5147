#include "service/heap_trimmer.h"

#include <malloc.h>

#include <condition_variable>

#include "base/bytes.h"

namespace grotto {
namespace {

void trim_until_stopped(const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, std::chrono::seconds(1),
                           [&] { return stop.stop_requested(); })) {
    malloc_trim(0);  // Unlike free, it also releases the holes in the middle of each arena.
  }
}

}  // namespace

HeapTrimmer::HeapTrimmer() : thread_(trim_until_stopped) {
  // Setting these stops glibc from raising them until each arena keeps 64 MiB at its top.
  mallopt(M_MMAP_THRESHOLD, 4 * kMiB);
  mallopt(M_TRIM_THRESHOLD, kMiB);
}

}  // namespace grotto

#pragma once

#include <thread>

namespace grotto {

// Gives freed memory back to the system within a second. Left alone, glibc keeps it in the arena of
// whichever thread allocated it, where no budget counts it. Limiting the number of arenas would
// also work, but the threads that decode a request would then queue for malloc's lock.
class HeapTrimmer {
 public:
  HeapTrimmer();

 private:
  std::jthread thread_;
};

}  // namespace grotto

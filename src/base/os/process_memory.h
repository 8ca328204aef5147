#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace grotto {

// This process's anonymous and pinned memory. Files in the page cache do not count.
uint64_t host_memory_in_use();

// Samples host_memory_in_use in the background, since the kernel's own peak includes mapped files.
class PeakMemory {
 public:
  PeakMemory();

  uint64_t bytes() const { return peak_; }

 private:
  std::atomic<uint64_t> peak_;
  std::jthread sampler_;
};

}  // namespace grotto

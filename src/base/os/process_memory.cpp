#include "base/os/process_memory.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "base/bytes.h"

namespace grotto {

uint64_t host_memory_in_use() {
  // The CUDA driver's pinned buffers are shared mappings.
  uint64_t total = 0;
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("RssAnon:") || line.starts_with("RssShmem:")) {
      total += std::stoull(line.substr(line.find(':') + 1)) * kKiB;
    }
  }
  return total;
}

PeakMemory::PeakMemory()
    : peak_(host_memory_in_use()), sampler_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          peak_ = std::max(peak_.load(), host_memory_in_use());
          std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
      }) {}

}  // namespace grotto

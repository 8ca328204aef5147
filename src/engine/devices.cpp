#include "engine/devices.h"

#include <numeric>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"

namespace grotto {

std::vector<std::unique_ptr<Backend>> open_devices(const DeviceChoice& choice) {
  std::vector<std::unique_ptr<Backend>> backends;
  if (choice.use_gpus) {
    std::vector<unsigned> all(cuda::device_count());
    std::iota(all.begin(), all.end(), 0);
    for (const unsigned ordinal : choice.ordinals.empty() ? all : choice.ordinals) {
      if (ordinal >= all.size())
        throw Error(Cause::system, "there is no GPU {}: CUDA finds {}", ordinal, all.size());
      backends.push_back(cuda::make_backend(ordinal));
    }
  }
  if (backends.empty()) backends.push_back(cpu::make_backend());
  return backends;
}

}  // namespace grotto

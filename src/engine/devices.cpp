#include "engine/devices.h"

#include <numeric>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"

namespace grotto {

Backends open_devices(const DeviceChoice& choice) {
  std::vector<unsigned> all(choice.use_gpus ? cuda::device_count() : 0);
  std::iota(all.begin(), all.end(), 0);
  const std::vector<unsigned>& chosen =
      choice.use_gpus && !choice.ordinals.empty() ? choice.ordinals : all;
  for (const unsigned ordinal : chosen) {
    if (ordinal >= all.size())
      throw Error(Cause::system, "there is no GPU {}: CUDA finds {}", ordinal, all.size());
  }
  Backends backends = cuda::make_backends(chosen);
  if (backends.empty()) backends.push_back(cpu::make_backend());
  return backends;
}

}  // namespace grotto

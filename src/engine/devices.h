#pragma once

#include "groth16/backend.h"

namespace grotto {

struct DeviceChoice {
  bool use_gpus = true;
  std::vector<unsigned> ordinals;  // Empty means all.
};

// A back end for each chosen GPU, or for the CPU if there is none to choose.
Backends open_devices(const DeviceChoice& choice);

}  // namespace grotto

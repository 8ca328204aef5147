#pragma once

#include <vector>

namespace grotto {

// CUDA's number for each of the engine's devices. The engine counts from 0, whichever cards
// `gpus.devices` has picked, but reports must give the number that `grotto pause --gpu` takes.
using DeviceNumbers = std::vector<unsigned>;

}  // namespace grotto

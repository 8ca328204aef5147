#pragma once

#include "groth16/backend.h"

namespace grotto::cpu {

// Proves on the host's threads, with the key in host memory.
std::unique_ptr<Backend> make_backend();

}  // namespace grotto::cpu

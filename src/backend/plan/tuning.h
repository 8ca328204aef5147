#pragma once

#include <cstdint>

namespace grotto::cuda {

// What the plans need to know of a card.
struct Tuning {
  // The deepest stack of any kernel that a proof runs.
  static constexpr uint64_t kStackSize = 2048;

  // How many threads of G1 additions the card holds at once.
  uint32_t resident_threads = 0;

  // How many affine additions a thread makes for each inversion. Zero keeps all additions in XYZZ
  // coordinates, which take half as many multiplications again but a fifth of the memory traffic.
  uint32_t affine_batch = 0;

  // What the CUDA context holds on the card: mostly a stack for every thread that could run.
  uint64_t context_bytes = 0;

  // The architecture is the compute capability without its point.
  static Tuning of(unsigned architecture, unsigned multiprocessors);
};

}  // namespace grotto::cuda

#pragma once

#include <cstdint>

namespace grotto::cuda {

// A card's properties, as its driver reports them. The defaults are an RTX 3090's.
struct Card {
  unsigned architecture = 86;  // The compute capability without its point.
  unsigned multiprocessors = 82;
  unsigned megahertz = 1695;  // Its boost clock.
  uint32_t registers_per_multiprocessor = 64 << 10;
  uint64_t shared_bytes_per_block = 48 << 10;
  uint64_t shared_bytes_per_multiprocessor = 100 << 10;
};

// The elements that one block of the NTT holds in shared memory, and the threads it has for them.
struct TileShape {
  static constexpr unsigned kMostThreads = 256;
  static constexpr unsigned kResidentThreads = 768;  // On a multiprocessor, at 80 registers each.

  unsigned log_size = 0;
  unsigned threads = 0;
};

// What the plans need to know of a card.
struct Tuning {
  // The deepest stack of any kernel that a proof runs.
  static constexpr uint64_t kStackSize = 2048;

  // How many threads of G1 additions the card holds at once.
  uint32_t resident_threads = 0;

  // How many affine additions a thread makes for each inversion. Zero keeps all additions in XYZZ
  // coordinates, which take half as many multiplications again but a fifth of the memory traffic.
  uint32_t affine_batch = 0;

  // Affine additions pay only for long lists. The known-answer test's lists are short, and it sets
  // this so as to run the kernels that a real proof does.
  bool treats_every_list_as_long = false;

  // What the CUDA context holds on the card: mostly a stack for every thread that could run.
  uint64_t context_bytes = 0;

  TileShape tile;

  // Mixed XYZZ additions in G1, the unit in which plans are priced.
  double additions_per_second = 0;

  static Tuning of(const Card& card);
};

}  // namespace grotto::cuda

#pragma once

#include <cstdint>

#include "backend/plan/additions.h"

namespace grotto::cuda {

// A card's properties, as its driver reports them. The defaults are an RTX 3090's.
struct Card {
  unsigned architecture = 86;  // The compute capability without its point.
  unsigned multiprocessors = 82;
  unsigned megahertz = 1695;  // Its boost clock.
  uint32_t registers_per_multiprocessor = 64 << 10;
};

// What the plans need to know of a card.
struct Tuning {
  // The deepest stack of any kernel that a proof runs.
  static constexpr uint64_t kStackSize = 2048;

  // How many threads of G1 additions the card holds at once.
  uint32_t resident_threads = 0;

  Additions additions = Additions::xyzz;

  // Affine additions pay only for long lists. The known-answer test's lists are short, and it sets
  // this so as to run the kernels that a real proof does.
  bool treats_every_list_as_long = false;

  // What the CUDA context holds on the card: mostly a stack for every thread that could run.
  uint64_t context_bytes = 0;

  // Mixed XYZZ additions in G1, the unit in which plans are priced.
  double additions_per_second = 0;

  static Tuning of(const Card& card);
};

}  // namespace grotto::cuda

#pragma once

#include "groth16/backend.h"

namespace grotto {

// Whoever knows these can forge proofs, which is why keys made here are for development only.
struct Trapdoor {
  Fr tau;
  Fr alpha;
  Fr beta;
  Fr gamma;
  Fr delta;

  static Trapdoor fresh() {
    return {Fr::secret(), Fr::secret(), Fr::secret(), Fr::secret(), Fr::secret()};
  }
};

// Fills `file`, of KeyLayout::of(circuit).file_size() bytes, with the circuit's `.params` file.
VerifyingKey run_setup(const Circuit& circuit, const Trapdoor& trapdoor, Backend& backend,
                       std::span<uint8_t> file, const Progress& progress);

}  // namespace grotto

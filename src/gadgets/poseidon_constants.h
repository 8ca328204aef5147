#pragma once

#include <array>
#include <vector>

#include "algebra/linear_form.h"

namespace grotto {

// Poseidon with the S-box x^5. As in appendix B of the Poseidon paper, keys are added after each
// S-box, and a partial round has just one. That gives the textbook's digests, but the circuits'
// variables are the S-boxes' values in this form.
//
// Between two partial rounds only element 0 is a variable, so the others may be held in any basis.
// They are held in the one where they act as a shift register (a linear system's "controllable
// canonical form"). A round then takes two dot products, and so only two reductions.
struct PoseidonConstants {
  static constexpr size_t kFullRoundsEachSide = 4;
  static constexpr size_t kMaxWidth = 12;
  static constexpr size_t kMaxPartialRounds = 57;

  using Vector = std::vector<Fr>;
  using Layer = std::vector<LinearForm>;  // A matrix, row by row.

  // For the arities that Filecoin uses, 2, 4, 8 and 11.
  static const PoseidonConstants& of_arity(size_t arity);

  size_t width = 0;
  Vector initial_keys;
  std::array<Vector, kFullRoundsEachSide> opening_keys;
  Vector partial_keys;
  std::array<Vector, kFullRoundsEachSide> closing_keys;

  Layer mds;
  Layer into_register;  // In place of `mds` in the last opening round.
  // A partial round shifts in its S-box's output plus `feedback` of the register. The textbook's
  // state is then `readout` of the old register and the new entry.
  LinearForm feedback;
  Layer readout;
};

}  // namespace grotto

#pragma once

#include <vector>

#include "algebra/fr.h"

namespace grotto {

// Poseidon with the S-box x^5, in the optimised form of appendix B of the Poseidon paper: keys are
// added after each S-box, and a partial round has one key and a sparse matrix. It gives the
// textbook's digests, but the circuits' variables are the intermediate values of this form.
struct PoseidonConstants {
  static constexpr size_t kFullRoundsEachSide = 4;
  static constexpr size_t kMaxWidth = 12;

  using Vector = std::vector<Fr>;
  using DenseMatrix = std::vector<Vector>;  // Row by row; it multiplies column vectors.

  struct FullRound {
    Vector keys;
    DenseMatrix matrix;
  };

  // The matrix is the identity but for its first row and column.
  struct PartialRound {
    Fr key;
    Vector first_row;
    Vector first_column;
  };

  // For the arities that Filecoin uses, 2, 4, 8 and 11.
  static const PoseidonConstants& of_arity(size_t arity);

  size_t width = 0;
  Vector initial_keys;
  std::vector<FullRound> opening_rounds;
  std::vector<PartialRound> partial_rounds;
  std::vector<FullRound> closing_rounds;
};

}  // namespace grotto

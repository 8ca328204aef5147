#include "groth16/prover.h"

namespace grotto {

// Groth's own blinding needs B in G1 as well, at the price of a whole MSM and its bases. Instead
// this forms the unblinded proof and then randomises it. The result is distributed the same: A and
// B are uniform, and the pairing equation leaves one choice of C.
Proof assemble_proof(const VerifyingKey& key, const KeySums& sums, const Blinding& blinding) {
  const auto& [r, s] = blinding;
  const Point<G1> a = sums.witness.a + key.alpha;
  const Point<G2> b = sums.witness.b + key.beta;
  const Point<G1> c = sums.witness.l + sums.h;

  // e(A / r, r · (B + s·δ)) = e(A, B) · e(s·A, δ)
  return {.a = (r.inverse() * a).affine(),
          .b = (r * (b + s * Point(key.delta))).affine(),
          .c = (c + s * a).affine()};
}

}  // namespace grotto

#pragma once

#include "groth16/backend.h"
#include "groth16/proof.h"

namespace grotto {

// The secret scalars that make a proof zero-knowledge. Never use them twice outside a test.
struct Blinding {
  Fr r;
  Fr s;

  static Blinding fresh() { return {Fr::secret(), Fr::secret()}; }
};

Proof assemble_proof(const VerifyingKey& key, const KeySums& sums, const Blinding& blinding);

}  // namespace grotto

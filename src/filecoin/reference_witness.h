#pragma once

#include "filecoin/circuit_id.h"
#include "filecoin/sampling.h"
#include "r1cs/witness.h"

namespace grotto {

// The PoSts have none: their witnesses are dense, so they would gain only two transforms.
inline bool has_derived_key(ProofKind kind) { return by_kind(kind, {true, true, false, false}); }

// Throws bad_input for a PoSt.
void require_derived_key(const CircuitId& id);

// The witness that the circuit's derived key is made around, always the same. A row in which a
// proof's witness agrees with it costs that proof no point addition.
Witness reference_witness(const CircuitId& id, const Circuit& circuit);

// Of a sample's first partition.
Witness sample_witness(const CircuitId& id, const Circuit& circuit, const SampleOptions& options);

// Every variable but the constant is zero, which satisfies no real circuit.
Witness blank_witness(const Circuit& circuit);

}  // namespace grotto

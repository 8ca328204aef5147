#pragma once

#include <optional>
#include <span>

#include "base/bitmap.h"
#include "base/os/pages.h"
#include "r1cs/circuit.h"

namespace grotto {

// The value of every variable of a circuit, packed.
struct Witness {
  Bitmap bits;            // Indexed by variable. Zero under the field variables.
  LargeArray<Fr> fields;  // Indexed by rank in Circuit::fields, so it starts with the inputs.

  explicit Witness(const Circuit& circuit)
      : bits(circuit.variable_count()), fields(circuit.fields.count()) {}

  static uint64_t size_in_bytes(const Circuit& circuit) {
    return circuit.variable_count() / 8 + uint64_t{circuit.fields.count()} * sizeof(Fr);
  }

  Fr value(const Circuit& circuit, uint32_t variable) const {
    if (circuit.fields.contains(variable)) return fields[circuit.fields.rank(variable)];
    return bits.test(variable) ? Fr::one() : Fr();
  }

  // The sum of `terms`, which belong to the block at `placement`.
  Fr evaluate(const Circuit& circuit, const Placement& placement,
              std::span<const Term> terms) const;
};

// For diagnosis and tests: unlike the prover, this evaluates all three matrices in full.
std::optional<uint32_t> first_unsatisfied_row(const Circuit& circuit, const Witness& witness);

}  // namespace grotto

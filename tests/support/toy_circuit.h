#pragma once

#include "filecoin/statement.h"
#include "groth16/setup.h"

namespace grotto::test {

// A small circuit with a little of everything: inputs, bits, fields, placed blocks and long rows.
// It has about 600 rows a round, or 6 in all with no rounds. Its public inputs are the seed and a
// value derived from it.
Partition toy_partition(uint64_t seed, size_t rounds);

Circuit toy_circuit(size_t rounds);

// A `.params` file, always from the same trapdoor.
Bytes toy_key(const Circuit& circuit, Backend& backend);

// The derived form of that key, made from the trapdoor.
Bytes toy_derived_key(const Circuit& circuit, const Witness& reference, Backend& backend);

}  // namespace grotto::test

// Cutting a key and a witness into pieces that fit on a card.
#pragma once

#include <vector>

#include "backend/plan/index_range.h"
#include "r1cs/circuit.h"

namespace grotto::cuda {

// Some consecutive bases of a section, and where their scalars are.
struct Chunk {
  IndexRange bases;
  IndexRange fields;  // In the witness's field values, or in the quotient.
  IndexRange words;   // In the witness's bits, or in the set of changed rows.
};

// The chunk of the quotient's section for these rows, the first of which starts a word.
Chunk chunk_of_rows(IndexRange rows);

// Chunks of at most `most_bases`, which must be `step` or more. Each starts a whole number of steps
// into `rows`.
std::vector<Chunk> cut_quotient_bases(IndexRange rows, size_t most_bases, size_t step);

// The chunks of a section with a base for each member of `with_bases`. Each has at most
// `most_bases`, which must be 64 or more, under at most `most_words` of the witness's bits.
std::vector<Chunk> cut_witness_bases(const Circuit& circuit, const IndexSet& with_bases,
                                     size_t most_bases, size_t most_words);

// Some consecutive rows, and the field values that they read besides the public inputs.
struct RowBand {
  IndexRange rows;
  IndexRange fields;
};

// Bands over the whole domain, of at most `most_fields` values unless one block alone reads more.
// Each sector of a PoSt reads only its own values, so its bands are ranges of sectors.
std::vector<RowBand> cut_rows(const Circuit& circuit, size_t most_fields);

}  // namespace grotto::cuda

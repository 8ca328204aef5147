// What a loaded key keeps on the card, besides its bases. Each part is laid out by taking it from
// an arena, and filled by the CUDA back end.
#pragma once

#include <variant>

#include "backend/plan/arena.h"
#include "backend/plan/tuning.h"
#include "groth16/key_shape.h"

namespace grotto::cuda {

// An IndexSet in device memory.
struct DeviceIndexSet {
  DeviceSpan<uint64_t> words;
  DeviceSpan<uint32_t> word_ranks;

  static DeviceIndexSet take(Arena& arena, size_t universe) {
    const size_t count = divide_up(universe, 64);
    return {arena.take<uint64_t>(count), arena.take<uint32_t>(count)};
  }

  DeviceIndexSet operator[](IndexRange word_range) const {
    return {words[word_range], word_ranks[word_range]};
  }
};

struct DeviceWitness {
  DeviceSpan<uint64_t> bits;
  DeviceSpan<Fr> fields;  // The public inputs, then the others or those of one band of rows.

  static DeviceWitness take(Arena& arena, const Circuit& circuit, size_t field_count) {
    return {arena.take<uint64_t>(circuit.fields.words().size()), arena.take<Fr>(field_count)};
  }
};

// The A and B rows of a circuit, with the blocks laid end to end.
struct DeviceCircuit {
  uint32_t row_count;
  uint32_t input_count;
  DeviceSpan<Fr> coefficients;
  DeviceSpan<Term> terms;
  DeviceSpan<uint32_t> term_starts;  // Two a row.
  DeviceSpan<Placement> placements;  // `block` is replaced by its first entry in term_starts.
  DeviceSpan<uint32_t> ports;
  DeviceIndexSet fields;

  static DeviceCircuit take(Arena& arena, const Circuit& circuit);
};

// One direction of the transform between a polynomial's values on the points shift · ω^i, in
// natural order, and its coefficients, in bit-reversed order. Interpolation leaves out the division
// by n.
//
// It takes up to three passes over memory. Each views the vector as matrices of `rows` by `stride`
// elements and transforms their columns in shared memory. What makes a column's transform part of
// the whole one, coset included, is one factor for each element.
struct Ntt {
  enum class Direction : uint8_t { to_values, to_coefficients };

  using RootPiece = std::array<uint64_t, 2>;
  static constexpr unsigned kPiecesInRoot = 8;

  struct Pass {
    static constexpr unsigned kMaxLogRows = 9;
    static constexpr unsigned kLogLowColumns = 9;

    unsigned log_rows;
    unsigned log_stride;
    // Half of the roots of unity of order `rows`, as fixed factors. The same piece of each lies
    // together, so that threads with neighbouring roots read neighbouring memory.
    DeviceSpan<RootPiece> roots;
    // An element's factor is low[row][low bits of column] · high[row][the rest]. Either table is
    // empty where it would hold only ones.
    DeviceSpan<Fr> low;
    DeviceSpan<Fr> high;
  };

  TileShape tile;
  Domain domain;
  Fr shift;
  Direction direction;
  std::vector<Pass> passes;

  static Ntt take(Arena& arena, const TileShape& tile, const Domain& domain, const Fr& shift,
                  Direction direction);
};

// The transforms that find the quotient's coefficients, which are a plain key's scalars for H.
struct QuotientNtts {
  Ntt from_domain;
  Ntt to_coset;
  Ntt from_coset;

  static QuotientNtts take(Arena& arena, const TileShape& tile, const Domain& domain);
};

// The transforms that differentiate the rows, and the witness that a derived key was made around.
struct DerivativeTables {
  Ntt from_domain;
  Ntt to_domain;
  DeviceWitness reference;

  static DerivativeTables take(Arena& arena, const TileShape& tile, const Circuit& circuit);
};

// For each section, the number of the first point that failed to decode.
using BadPoints = std::array<uint32_t, kSumCount>;

struct KeyTables {
  DeviceCircuit rows;
  std::variant<QuotientNtts, DerivativeTables> for_scalars;  // By the key's form.
  std::array<DeviceIndexSet, kSumCount> variables_with_bases;
  DeviceSpan<uint32_t> bad_points;  // Of the load, and then of each proof.

  // Bases on their way into the host's copy are decoded here, so that proofs can go on meanwhile.
  DeviceSpan<uint8_t> staging;
  DeviceSpan<uint32_t> bad_staged_points;

  static KeyTables take(Arena& arena, const KeyShape& shape, const TileShape& tile);
};

}  // namespace grotto::cuda

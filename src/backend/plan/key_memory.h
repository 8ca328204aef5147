// What a loaded key keeps on the card, besides its bases. Each part is laid out by taking it from
// an arena, and filled by the CUDA back end.
#pragma once

#include <variant>

#include "backend/plan/arena.h"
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

// The roots for butterflies among four elements that lie q apart. Slot q + j is for the butterfly
// at offset j, and holds w^j, w^2j and w^3j as fixed factors, where w has order 4q. The pieces of
// neighbouring slots are interleaved, so that neighbouring threads read neighbouring memory.
struct TwiddleTable {
  using Piece = std::array<uint64_t, 2>;

  static constexpr uint32_t kSlots = 256;
  static constexpr uint32_t kInterleaved = 8;
  static constexpr uint32_t kPiecesInRoot = 8;
  static constexpr uint32_t kSize = kSlots * 3 * kPiecesInRoot;

  static constexpr uint32_t first_piece(uint32_t slot) {
    return slot / kInterleaved * (3 * kPiecesInRoot * kInterleaved) + slot % kInterleaved;
  }

  // Counted from the slot's first piece.
  static constexpr uint32_t piece(uint32_t power, uint32_t number) {
    return ((power - 1) * kPiecesInRoot + number) * kInterleaved;
  }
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

  struct Pass {
    static constexpr unsigned kMaxLogRows = 9;
    static constexpr unsigned kLogLowColumns = 9;

    unsigned log_rows;
    unsigned log_stride;
    // An element's factor is low[row][low bits of column] · high[row][the rest]. Either table is
    // empty where it would hold only ones.
    DeviceSpan<Fr> low;
    DeviceSpan<Fr> high;
  };

  Domain domain;
  Fr shift;
  Direction direction;
  DeviceSpan<TwiddleTable::Piece> roots;
  std::vector<Pass> passes;

  static Ntt take(Arena& arena, const Domain& domain, const Fr& shift, Direction direction);
};

// The transforms that find the quotient's coefficients, which are a plain key's scalars for H.
struct QuotientNtts {
  Ntt from_domain;
  Ntt to_coset;
  Ntt from_coset;

  static QuotientNtts take(Arena& arena, const Domain& domain);
};

// The transforms that differentiate the rows, and the witness that a derived key was made around.
struct DerivativeTables {
  Ntt from_domain;
  Ntt to_domain;
  DeviceWitness reference;

  static DerivativeTables take(Arena& arena, const Circuit& circuit);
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

  static KeyTables take(Arena& arena, const KeyShape& shape);
};

}  // namespace grotto::cuda

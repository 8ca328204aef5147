// A compiled circuit: a few blocks of rows, and a list of where each is placed.
//
// From here down a variable is an index into z = (1, public inputs, aux variables).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "algebra/domain.h"
#include "algebra/fr.h"
#include "base/bitmap.h"

namespace grotto {

enum class Matrix : uint8_t { a, b, c };

struct Term {
  static constexpr uint32_t kPortFlag = 0x80000000;
  static constexpr uint32_t kUnitCoefficient = 0;

  uint32_t wire;         // The block's n-th own variable, or kPortFlag | its n-th port.
  uint32_t coefficient;  // An index into Circuit::coefficients.

  bool operator==(const Term&) const = default;
};

// Rows over the block's own variables and its ports, which stand for variables made elsewhere.
struct Block {
  // Port 0 of every block is the constant 1.
  static constexpr Term kOneTerm{Term::kPortFlag, Term::kUnitCoefficient};

  uint32_t port_count = 0;
  Bitmap is_field;  // For each own variable: whether it can be other than 0 or 1.
  std::vector<Term> terms;
  std::vector<uint32_t> term_starts{0};  // Three a row: A, B, C.

  uint32_t variable_count() const { return is_field.size(); }
  uint32_t row_count() const { return term_starts.size() / 3; }

  std::span<const Term> row(uint32_t row, Matrix matrix) const {
    const size_t list = size_t{3} * row + static_cast<size_t>(matrix);
    return std::span(terms).subspan(term_starts[list], term_starts[list + 1] - term_starts[list]);
  }

  // The fewest terms that give the row's A value under a satisfying witness. Nearly all the long
  // rows read (many terms) · 1 = (few terms), and for those it is C.
  std::span<const Term> shortest_a(uint32_t row) const;

  bool operator==(const Block&) const = default;
};

struct Placement {
  uint32_t block;
  uint32_t first_row;
  uint32_t first_variable;
  uint32_t first_port;  // An index into Circuit::ports.
};

struct Circuit {
  std::vector<Fr> coefficients;
  std::vector<Block> blocks;
  // In row order. The last holds Groth16's extra rows, input · 0 = 0 for each input.
  std::vector<Placement> placements;
  std::vector<uint32_t> ports;  // The variable wired to each port of each placement.

  uint32_t input_count = 0;  // With the constant 1.
  uint32_t aux_count = 0;
  uint32_t row_count = 0;  // With the input rows.

  IndexSet fields;  // The variables that are not bits by construction, inputs included.
  IndexSet in_a;    // The variables that occur in A, and so have a base in the A query.
  IndexSet in_b;

  uint32_t variable_count() const { return input_count + aux_count; }
  uint32_t constraint_count() const { return row_count - input_count; }
  Domain domain() const { return Domain::covering(row_count); }

  uint32_t variable(const Placement& placement, const Term& term) const {
    return (term.wire & Term::kPortFlag) != 0
               ? ports[placement.first_port + (term.wire ^ Term::kPortFlag)]
               : placement.first_variable + term.wire;
  }

  // Fills `fields`, `in_a` and `in_b` from the placements.
  void classify_variables();

  uint64_t size_in_bytes() const;
};

}  // namespace grotto

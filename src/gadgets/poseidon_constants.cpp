#include "gadgets/poseidon_constants.h"

#include <bitset>
#include <stdexcept>

namespace grotto {
namespace {

using Vector = PoseidonConstants::Vector;
using DenseMatrix = PoseidonConstants::DenseMatrix;
constexpr size_t kHalf = PoseidonConstants::kFullRoundsEachSide;

// The self-shrinking Grain generator that the Poseidon paper draws round keys from.
class Grain {
 public:
  Grain(size_t width, size_t partial_rounds) {
    seed(1, 2);  // A prime field.
    seed(1, 4);  // Filecoin's code for the S-box; the paper's for x^5 is 0.
    seed(Fr::kBits, 12);
    seed(width, 12);
    seed(2 * kHalf, 10);
    seed(partial_rounds, 10);
    seed(~size_t{0}, 30);
    for (int i = 0; i < 160; ++i) clock();
  }

  Fr next_element() {
    for (;;) {
      Bytes32 bytes{};
      for (unsigned i = Fr::kBits; i-- > 0;) bytes[i / 8] |= static_cast<int>(next_bit()) << i % 8;
      if (const auto element = Fr::from_bytes(bytes)) return *element;
    }
  }

 private:
  void shift_in(bool bit) {
    state_ >>= 1;
    state_[79] = bit;
  }

  void seed(size_t value, unsigned bits) {
    while (bits-- > 0) shift_in((value >> bits & 1) != 0);
  }

  bool clock() {
    bool feedback = false;
    for (const size_t tap : {0, 13, 23, 38, 51, 62}) feedback ^= state_[tap];
    shift_in(feedback);
    return feedback;
  }

  bool next_bit() {
    for (;;) {
      const bool keep = clock();
      const bool bit = clock();
      if (keep) return bit;
    }
  }

  std::bitset<80> state_;
};

// Solves matrix · x = target. Every matrix here is a product of Cauchy matrices; should a pivot be
// zero all the same, the known-answer tests would show it.
Vector solve(DenseMatrix matrix, Vector target) {
  const size_t size = target.size();
  for (size_t pivot = 0; pivot < size; ++pivot) {
    const Fr scale = matrix[pivot][pivot].inverse();
    for (Fr& entry : matrix[pivot]) entry *= scale;
    target[pivot] *= scale;
    for (size_t row = 0; row < size; ++row) {
      if (row == pivot) continue;
      const Fr factor = matrix[row][pivot];
      for (size_t j = 0; j < size; ++j) matrix[row][j] -= factor * matrix[pivot][j];
      target[row] -= factor * target[pivot];
    }
  }
  return target;
}

DenseMatrix tabulate(size_t size, const auto& entry) {
  DenseMatrix matrix(size, Vector(size));
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < size; ++j) matrix[i][j] = entry(i, j);
  }
  return matrix;
}

// Moves each round's keys back through the matrix before them. All but one of a partial round's
// keys also pass its lone S-box, and so collect in the last opening round.
void place_keys(PoseidonConstants& constants, const DenseMatrix& mds, std::vector<Vector> keys) {
  const size_t first_closing = kHalf + constants.partial_rounds.size();
  keys.emplace_back(constants.width);  // Nothing is added after the last round.
  for (size_t round = keys.size() - 1; round-- > 0;) {
    Vector moved = solve(mds, keys[round + 1]);
    if (round >= first_closing) {
      constants.closing_rounds[round - first_closing].keys = std::move(moved);
    } else if (round >= kHalf) {
      constants.partial_rounds[round - kHalf].key = moved[0];
      for (size_t i = 1; i < constants.width; ++i) keys[round][i] += moved[i];
    } else {
      constants.opening_rounds[round].keys = std::move(moved);
    }
  }
  constants.initial_keys = keys[0];
}

// From the last partial round back, writes its matrix as sparse · D, where D leaves element 0
// alone. D commutes with the round's S-box, so it joins the matrix of the round before.
void make_sparse(PoseidonConstants& constants, const DenseMatrix& mds) {
  const size_t width = constants.width;
  DenseMatrix matrix = mds;
  for (size_t round = constants.partial_rounds.size(); round-- > 0;) {
    const DenseMatrix d = tabulate(width, [&](size_t i, size_t j) {
      if (i > 0 && j > 0) return matrix[i][j];
      return i == j ? Fr::one() : Fr();
    });
    auto& sparse = constants.partial_rounds[round];
    sparse.first_row =
        solve(tabulate(width, [&](size_t i, size_t j) { return d[j][i]; }), matrix[0]);
    for (const Vector& row : matrix) sparse.first_column.push_back(row[0]);

    matrix = tabulate(width, [&](size_t i, size_t j) {
      Fr entry;
      for (size_t k = 0; k < width; ++k) entry += d[i][k] * mds[k][j];
      return entry;
    });
  }
  constants.opening_rounds.back().matrix = matrix;
}

template <size_t kArity, size_t kPartialRounds>
const PoseidonConstants& derived() {
  static const PoseidonConstants constants = [] {
    constexpr size_t kWidth = kArity + 1;
    const DenseMatrix mds =
        tabulate(kWidth, [](size_t i, size_t j) { return Fr(i + j + kWidth).inverse(); });

    Grain grain(kWidth, kPartialRounds);
    std::vector<Vector> keys(2 * kHalf + kPartialRounds, Vector(kWidth));
    for (Vector& round : keys) std::ranges::generate(round, [&] { return grain.next_element(); });

    PoseidonConstants result;
    result.width = kWidth;
    result.opening_rounds.assign(kHalf, {{}, mds});
    result.partial_rounds.resize(kPartialRounds);
    result.closing_rounds.assign(kHalf, {{}, mds});
    place_keys(result, mds, std::move(keys));
    make_sparse(result, mds);
    return result;
  }();
  return constants;
}

}  // namespace

const PoseidonConstants& PoseidonConstants::of_arity(size_t arity) {
  switch (arity) {
    case 2:
      return derived<2, 55>();
    case 4:
      return derived<4, 56>();
    case 8:
      return derived<8, 57>();
    case 11:
      return derived<11, 57>();
    default:
      throw std::logic_error("no Poseidon of this arity");
  }
}

}  // namespace grotto

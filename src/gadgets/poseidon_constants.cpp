#include "gadgets/poseidon_constants.h"

#include <bitset>
#include <numeric>
#include <stdexcept>

namespace grotto {
namespace {

using Vector = PoseidonConstants::Vector;
using DenseMatrix = std::vector<Vector>;  // Row by row; it multiplies column vectors.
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

// Solves matrix · x = target. No matrix here meets a zero pivot, as the known-answer tests show.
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

DenseMatrix transposed(const DenseMatrix& matrix) {
  return tabulate(matrix.size(), [&](size_t i, size_t j) { return matrix[j][i]; });
}

Vector times(const DenseMatrix& matrix, const Vector& x) {
  Vector product;
  for (const Vector& row : matrix) {
    product.push_back(std::inner_product(row.begin(), row.end(), x.begin(), Fr()));
  }
  return product;
}

PoseidonConstants::Layer as_layer(const DenseMatrix& matrix) {
  return {matrix.begin(), matrix.end()};
}

// Moves each round's keys back through the matrix before them. All but one of a partial round's
// keys also pass its lone S-box, and so collect in the last opening round.
void place_keys(PoseidonConstants& constants, const DenseMatrix& mds, std::vector<Vector> keys) {
  const size_t first_closing = kHalf + constants.partial_keys.size();
  keys.emplace_back(constants.width);  // Nothing is added after the last round.
  for (size_t round = keys.size() - 1; round-- > 0;) {
    Vector moved = solve(mds, keys[round + 1]);
    if (round >= first_closing) {
      constants.closing_keys[round - first_closing] = std::move(moved);
    } else if (round >= kHalf) {
      constants.partial_keys[round - kHalf] = moved[0];
      for (size_t i = 1; i < constants.width; ++i) keys[round][i] += moved[i];
    } else {
      constants.opening_keys[round] = std::move(moved);
    }
  }
  constants.initial_keys = keys[0];
}

// A partial round takes the n elements s after element 0 to A·s + b·u, where u is the S-box's
// output. If Aⁿ·b = Σ f_j · Aʲ·b, then in the basis t_(n-1) = b, t_(j-1) = A·t_j - f_j·b it takes
// the coordinates w to (w_1, ..., w_(n-1), u + f·w).
void make_register(PoseidonConstants& constants, const DenseMatrix& mds) {
  const size_t n = constants.width - 1;
  const DenseMatrix a = tabulate(n, [&](size_t i, size_t j) { return mds[i + 1][j + 1]; });
  const DenseMatrix mds_columns = transposed(mds);
  const Vector b(mds_columns[0].begin() + 1, mds_columns[0].end());

  DenseMatrix powers{b};
  while (powers.size() < n) powers.push_back(times(a, powers.back()));
  const Vector f = solve(transposed(powers), times(a, powers.back()));
  constants.feedback = LinearForm(f);

  DenseMatrix t(n, b);
  for (size_t j = n - 1; j > 0; --j) {
    t[j - 1] = times(a, t[j]);
    for (size_t i = 0; i < n; ++i) t[j - 1][i] -= f[j] * b[i];
  }

  DenseMatrix into_register = mds_columns;
  for (Vector& column : into_register) {
    std::ranges::copy(solve(transposed(t), {column.begin() + 1, column.end()}), column.begin() + 1);
  }
  constants.into_register = as_layer(transposed(into_register));

  // Column j is the (u, s) that entry j stands for, since u is the new entry less f·w.
  DenseMatrix out_of_register = transposed(tabulate(n + 1, [&](size_t i, size_t j) {
    if (j == n) return i == 0 ? Fr::one() : Fr();
    return i == 0 ? -f[j] : t[j][i - 1];
  }));
  for (Vector& column : out_of_register) column = times(mds, column);
  constants.readout = as_layer(transposed(out_of_register));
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
    result.partial_keys.resize(kPartialRounds);
    result.mds = as_layer(mds);
    place_keys(result, mds, std::move(keys));
    make_register(result, mds);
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

#include "groth16/derived_setup.h"

#include <numeric>

#include "base/parallel.h"
#include "groth16/derived_key_writer.h"
#include "groth16/qap.h"
#include "r1cs/row_values.h"

namespace grotto {
namespace {

// The discrete logarithm of every point of a derived key. docs/derived-keys.md has the formulas.
class DerivedLogarithms {
 public:
  DerivedLogarithms(const Circuit& circuit, const Trapdoor& trapdoor, const Witness& reference)
      : circuit_(circuit),
        delta_inverse_(trapdoor.delta.inverse()),
        lagrange_(lagrange_values(circuit, trapdoor.tau)),
        g_(circuit.row_count),
        w_(circuit.row_count),
        l_(circuit.variable_count()) {
    find_g_and_w(trapdoor.tau);
    LargeArray<Fr> a = evaluate_side(circuit, reference, Side::a, circuit.row_count);
    LargeArray<Fr> b = evaluate_side(circuit, reference, Side::b, circuit.row_count);
    const Fr a_at_tau = sum_over_rows([&](size_t i) { return a[i] * lagrange_[i]; });
    const Fr b_at_tau = sum_over_rows([&](size_t i) { return b[i] * lagrange_[i]; });

    // K = Σ a₀ᵢ·b₀ᵢ·(Lᵢ(τ)/δ + Wᵢ) - a₀(τ)·b₀(τ)/δ
    constant_ = sum_over_rows([&](size_t i) {
                  return a[i] * b[i] * (lagrange_[i] * delta_inverse_ + w_[i]);
                }) -
                a_at_tau * b_at_tau * delta_inverse_;

    add_columns(Matrix::a, weights_against(std::move(b), b_at_tau), trapdoor.beta);
    add_columns(Matrix::b, weights_against(std::move(a), a_at_tau), trapdoor.alpha);
    add_columns(Matrix::c, w_, Fr::one());
  }

  const Fr& of_constant() const { return constant_; }
  std::span<const Fr> of(DerivedSection section) const {
    return section == DerivedSection::g ? g_ : l_;
  }

 private:
  static constexpr size_t kLength = 1 << 14;

  // With t = τ/ωⁱ and k running up to n - 2, Gᵢ = s·Σ tᵏ and Wᵢ = -s·Σ k·tᵏ, for s = Z(τ)/(δ·n²).
  void find_g_and_w(const Fr& tau) {
    const Domain domain = circuit_.domain();
    const Fr n(domain.size());
    const Fr z = domain.vanishing_at(tau);
    const Fr s = z * delta_inverse_ * n.squared().inverse();
    const Fr n_over_z = n * z.inverse();
    const Fr terms = n - Fr::one();
    const Fr step = domain.root().inverse();
    parallel_ranges(g_.size(), kLength, [&](size_t begin, size_t end) {
      Fr t = tau * step.pow(begin);
      Fr top = t.pow(domain.size() - 1);
      for (size_t i = begin; i < end; ++i, t *= step, top *= domain.root()) {
        const Fr ratio = lagrange_[i] * n_over_z;  // 1/(t - 1)
        g_[i] = s * (top - Fr::one()) * ratio;
        w_[i] = (t * g_[i] - s * terms * top) * ratio;
      }
    });
  }

  // U from b₀, or V from a₀: Uᵢ = Lᵢ(τ)·(b₀(τ) - b₀ᵢ)/δ - b₀ᵢ·Wᵢ
  LargeArray<Fr> weights_against(LargeArray<Fr> rows, const Fr& at_tau) const {
    parallel_ranges(rows.size(), kLength, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        rows[i] = lagrange_[i] * (at_tau - rows[i]) * delta_inverse_ - rows[i] * w_[i];
    });
    return rows;
  }

  // Adds the matrix's share of L*: its transpose applied to `weights`, and its term of the plain L.
  void add_columns(Matrix matrix, const LargeArray<Fr>& weights, const Fr& factor_in_l) {
    const LargeArray<Fr> derived = column_values(circuit_, matrix, weights);
    const LargeArray<Fr> plain = column_values(circuit_, matrix, lagrange_);
    const Fr factor = factor_in_l * delta_inverse_;
    parallel_ranges(l_.size(), kLength, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        l_[i] += i < circuit_.input_count ? derived[i] : derived[i] + factor * plain[i];
    });
  }

  template <class Summand>
  Fr sum_over_rows(const Summand& summand) const {
    std::vector<Fr> sums(divide_up(circuit_.row_count, kLength));
    parallel_ranges(circuit_.row_count, kLength, [&](size_t begin, size_t end) {
      Fr sum;
      for (size_t i = begin; i < end; ++i) sum += summand(i);
      sums[begin / kLength] = sum;
    });
    return std::reduce(sums.begin(), sums.end());
  }

  const Circuit& circuit_;
  Fr delta_inverse_;
  LargeArray<Fr> lagrange_;
  LargeArray<Fr> g_;
  LargeArray<Fr> w_;
  LargeArray<Fr> l_;
  Fr constant_;
};

}  // namespace

void run_derived_setup(const Circuit& circuit, const Trapdoor& trapdoor, const VerifyingKey& key,
                       const Witness& reference, Backend& backend, std::span<uint8_t> file,
                       const Progress& progress) {
  constexpr size_t kPointSize = DerivedLayout::kPointSize;
  progress(0, file.size());
  const DerivedLogarithms logarithms(circuit, trapdoor, reference);

  const auto encode = [&](DerivedSection section, size_t first, std::span<uint8_t> encoded) {
    const auto scalars = logarithms.of(section).subspan(first, encoded.size() / kPointSize);
    const uint64_t offset = DerivedLayout::of(circuit).part(section).offset;
    backend.multiply_generator(Section::l, scalars, encoded, [&](uint64_t done, uint64_t /*all*/) {
      progress(offset + (first + done) * kPointSize, file.size());
    });
    // A back end's result for zero is not defined, and the writer has to see it to refuse it.
    if (const auto zero = std::ranges::find(scalars, Fr()); zero != scalars.end())
      std::ranges::copy(Affine<G1>().encode(), &encoded[(zero - scalars.begin()) * kPointSize]);
  };
  const Affine<G1> constant = (logarithms.of_constant() * Point<G1>::generator()).affine();
  constexpr size_t kBufferPoints = 1 << 24;  // Enough to pay for the back end's table of multiples.
  write_derived_key(
      {circuit, key, reference, constant, encode},
      std::min<size_t>(kBufferPoints, std::max(circuit.row_count, circuit.variable_count())),
      [&](uint64_t offset, ByteView bytes) { std::ranges::copy(bytes, &file[offset]); });
}

}  // namespace grotto

#include "backend/cpu/ntt.h"

#include "base/parallel.h"

namespace grotto::cpu {
namespace {

constexpr size_t kRangeLength = 1 << 12;

std::vector<Fr> make_twiddles(size_t size, Fr root, Fr shift) {
  std::vector<Fr> twiddles(size);
  for (size_t half = size / 2; half > 0; half /= 2) {
    parallel_ranges(half, kRangeLength, [&](size_t begin, size_t end) {
      twiddles[half + begin] = shift * root.pow(begin);
      for (size_t i = half + begin + 1; i < half + end; ++i) twiddles[i] = twiddles[i - 1] * root;
    });
    root = root.squared();
    shift = shift.squared();
  }
  return twiddles;
}

// Runs butterfly(x, y, twiddle) across the two halves of `data`.
void join_halves(std::span<Fr> data, const std::vector<Fr>& twiddles, const auto& butterfly) {
  const size_t half = data.size() / 2;
  const auto run = [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) butterfly(data[i], data[half + i], twiddles[half + i]);
  };
  half > kRangeLength ? parallel_ranges(half, kRangeLength, run) : run(0, half);
}

void on_both_halves(std::span<Fr> data, const auto& transform) {
  const size_t half = data.size() / 2;
  if (half == 1) return;
  if (half >= kRangeLength) {
    parallel_for(2, [&](size_t side) { transform(data.subspan(side * half, half)); });
  } else {
    transform(data.first(half));
    transform(data.last(half));
  }
}

// Undoes Ntt::evaluate, but for a factor of two at each level.
void split(std::span<Fr> data, const std::vector<Fr>& inverse_twiddles) {
  join_halves(data, inverse_twiddles, [](Fr& x, Fr& y, const Fr& twiddle) {
    const Fr difference = x - y;
    x += y;
    y = difference * twiddle;
  });
  on_both_halves(data, [&](std::span<Fr> half) { split(half, inverse_twiddles); });
}

}  // namespace

Ntt::Ntt(const Domain& domain, const Fr& shift)
    : twiddles_(make_twiddles(domain.size(), domain.root(), shift)),
      inverse_twiddles_(make_twiddles(domain.size(), domain.root().inverse(), shift.inverse())) {}

// p(±x) = even(x²) ± x · odd(x²)
void Ntt::evaluate(std::span<Fr> coefficients) const {
  on_both_halves(coefficients, [&](std::span<Fr> half) { evaluate(half); });
  join_halves(coefficients, twiddles_, [](Fr& even, Fr& odd, const Fr& x) {
    const Fr product = odd * x;
    odd = even - product;
    even += product;
  });
}

void Ntt::interpolate(std::span<Fr> values, const Fr& scale) const {
  split(values, inverse_twiddles_);
  const Fr factor = scale * Fr(values.size()).inverse();
  parallel_ranges(values.size(), kRangeLength, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) values[i] *= factor;
  });
}

}  // namespace grotto::cpu

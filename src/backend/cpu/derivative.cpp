#include "backend/cpu/derivative.h"

#include "base/parallel.h"

namespace grotto::cpu {

LargeArray<Fr> Derivative::operator()(RowValues rows, const RowValues& reference) const {
  const auto for_each_row = [&](const auto& body) {
    parallel_ranges(domain_.size(), 1 << 14, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) body(i);
    });
  };
  LargeArray<Fr>& x = rows.a;
  LargeArray<Fr>& y = rows.b;
  LargeArray<Fr> scalars(domain_.size());
  for_each_row([&](size_t i) {
    x[i] -= reference.a[i];
    y[i] -= reference.b[i];
    scalars[i] = y[i];
  });
  differentiate(scalars);
  for_each_row([&](size_t i) { scalars[i] *= x[i]; });
  differentiate(x);
  for_each_row([&](size_t i) { scalars[i] += y[i] * x[i]; });
  return scalars;
}

void Derivative::differentiate(std::span<Fr> values) const {
  ntt_.interpolate(values);
  parallel_ranges(values.size(), 1 << 14, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) values[i] *= Fr(reverse_bits(i, domain_.log_size()));
  });
  ntt_.evaluate(values);
}

}  // namespace grotto::cpu

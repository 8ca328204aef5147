#pragma once

#include <span>
#include <vector>

namespace grotto {

// Inverts non-zero field elements in place with one inversion and three multiplications each.
template <class Field>
void invert_all(std::span<Field> values) {
  if (values.empty()) return;
  std::vector<Field> products(values.begin(), values.end());
  for (size_t i = 1; i < values.size(); ++i) products[i] = products[i - 1] * values[i];
  Field inverse = products.back().inverse();
  for (size_t i = values.size() - 1; i > 0; --i) {
    const Field value = values[i];
    values[i] = inverse * products[i - 1];
    inverse = inverse * value;
  }
  values[0] = inverse;
}

}  // namespace grotto

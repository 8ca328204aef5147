#pragma once

#include <span>
#include <vector>

#include "algebra/curve.h"

namespace grotto::cpu {

// Multiplies the group's generator by many scalars, with one table look-up for each window.
template <class Group>
class GeneratorTable {
 public:
  // `scalar_count` is how many it will be used for, which decides how large a table pays.
  explicit GeneratorTable(size_t scalar_count);

  std::vector<Affine<Group>> multiply(std::span<const Fr> scalars) const;

 private:
  unsigned width_;
  std::vector<std::vector<Affine<Group>>> windows_;  // [w][d] = d · 2^(w · width) · generator
};

}  // namespace grotto::cpu

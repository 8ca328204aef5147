#pragma once

#include <cstddef>
#include <cstdint>

#include "algebra/fr.h"

namespace grotto {

// The n-th roots of unity, for n a power of two. Row i of a circuit belongs to root()^i.
class Domain {
 public:
  // The smallest domain with a point for each of `rows` rows.
  static Domain covering(size_t rows);

  unsigned log_size() const { return log_size_; }
  size_t size() const { return size_t{1} << log_size_; }
  const Fr& root() const { return root_; }

  // Z(x) = x^n - 1
  Fr vanishing_at(const Fr& x) const { return x.pow(size()) - Fr::one(); }

  // Generates the field's multiplicative group, so it shifts any domain to a disjoint coset.
  static Fr coset_shift() { return Fr(7); }

 private:
  explicit Domain(unsigned log_size);

  unsigned log_size_;
  Fr root_;
};

// The low `width` bits of `index`, in the opposite order.
uint32_t reverse_bits(uint32_t index, unsigned width);

}  // namespace grotto

#pragma once

#include <random>
#include <vector>

#include "algebra/curve.h"

namespace grotto::test {

// The source of every random value in the tests. Its seed is fixed, so a failure can be repeated.
class Seeded {
 public:
  explicit Seeded(uint64_t seed = 1) : generator_(seed) {}

  uint64_t integer() { return generator_(); }

  // Over the whole field, top bit included.
  Fr scalar() { return Fr({integer(), integer(), integer(), integer() >> 2}) * Fr(integer()); }

  std::vector<Fr> scalars(size_t count) {
    std::vector<Fr> values(count);
    std::ranges::generate(values, [&] { return scalar(); });
    return values;
  }

 private:
  std::mt19937_64 generator_;
};

}  // namespace grotto::test

#pragma once

#include <string>

#include "algebra/curve.h"
#include "support/seeded.h"

namespace grotto::test {

// An MSM whose bases have known logarithms, so that its answer takes one multiplication.
template <class Group>
struct MsmCase {
  std::string name;
  std::vector<Fr> logarithms;
  std::vector<Affine<Group>> bases;
  std::vector<Fr> scalars;

  Point<Group> answer() const {
    Fr sum;
    for (size_t i = 0; i < scalars.size(); ++i) sum += scalars[i] * logarithms[i];
    return sum * Point<Group>::generator();
  }
};

// Random terms, and all the awkward ones.
template <class Group>
std::vector<MsmCase<Group>> msm_cases(size_t count) {
  Seeded random(count);
  MsmCase<Group> plain{.name = "random", .scalars = random.scalars(count)};
  const Fr step = random.scalar();
  const Point<Group> step_point = step * Point<Group>::generator();
  std::vector<Point<Group>> points;
  for (size_t i = 0; i < count; ++i) {
    plain.logarithms.push_back(step * Fr(i + 1));
    points.push_back(i == 0 ? step_point : points.back() + step_point);
  }
  plain.bases = to_affine<Group>(points);

  std::vector cases{plain};
  const auto vary = [&](const char* name, const auto& change) {
    MsmCase<Group>& varied = cases.emplace_back(plain);
    varied.name = name;
    for (size_t i = 0; i < count; ++i) change(varied, i);
  };
  const auto copy_term = [](MsmCase<Group>& c, size_t to, size_t from, bool negate) {
    c.scalars[to] = c.scalars[from];
    c.logarithms[to] = negate ? -c.logarithms[from] : c.logarithms[from];
    c.bases[to] = negate ? -c.bases[from] : c.bases[from];
  };
  const std::array extremes{Fr(), Fr::one(), -Fr::one(), Fr::power_of_two(254),
                            Fr::power_of_two(254) - Fr::one()};

  vary("zero scalars", [](auto& c, size_t i) { c.scalars[i] = Fr(); });
  vary("equal scalars", [](auto& c, size_t i) { c.scalars[i] = c.scalars[0]; });
  vary("extreme scalars", [&](auto& c, size_t i) { c.scalars[i] = extremes[i % extremes.size()]; });
  vary("equal terms", [&](auto& c, size_t i) { copy_term(c, i, 0, false); });
  vary("opposite points", [&](auto& c, size_t i) { copy_term(c, i, i / 2 * 2, i % 2 == 1); });
  vary("infinities", [](auto& c, size_t i) {
    if (i % 3 != 0) return;
    c.logarithms[i] = Fr();
    c.bases[i] = {};
  });
  return cases;
}

}  // namespace grotto::test

#include "r1cs/linear_combination.h"

#include <algorithm>

namespace grotto {

std::vector<LinearCombination::Term> LinearCombination::simplified() const {
  std::vector<Term> terms = terms_;
  std::ranges::sort(terms, {}, &Term::variable);
  size_t merged = 0;
  for (const Term& term : terms) {
    if (merged > 0 && terms[merged - 1].variable == term.variable) {
      terms[merged - 1].coefficient += term.coefficient;
    } else {
      terms[merged++] = term;
    }
  }
  terms.resize(merged);
  std::erase_if(terms, [](const Term& term) { return term.coefficient.is_zero(); });
  return terms;
}

LinearCombination operator+(LinearCombination x, const LinearCombination& y) {
  x.add(Fr::one(), y);
  return x;
}

LinearCombination operator-(LinearCombination x, const LinearCombination& y) {
  x.add(-Fr::one(), y);
  return x;
}

LinearCombination operator*(const Fr& factor, const LinearCombination& x) {
  LinearCombination scaled;
  scaled.add(factor, x);
  return scaled;
}

}  // namespace grotto

#pragma once

#include <cstdint>
#include <vector>

#include "algebra/fr.h"

namespace grotto {

// A variable as gadgets see it. Public inputs and aux variables are numbered apart, each in order
// of creation.
struct Variable {
  static constexpr uint32_t kInputFlag = 0x80000000;

  uint32_t id;

  bool is_input() const { return (id & kInputFlag) != 0; }
  Variable after(uint32_t steps) const { return {id + steps}; }
  auto operator<=>(const Variable&) const = default;
};

// Input 0, which always holds 1.
inline constexpr Variable kOne{Variable::kInputFlag};

class LinearCombination {
 public:
  struct Term {
    Variable variable;
    Fr coefficient;
  };

  LinearCombination() = default;
  LinearCombination(Variable variable) : terms_{{variable, Fr::one()}} {}
  LinearCombination(const Fr& constant) : terms_{{kOne, constant}} {}

  void add(const Fr& factor, const LinearCombination& other) {
    for (const Term& term : other.terms_) {
      terms_.push_back({term.variable, factor * term.coefficient});
    }
  }

  // Sorted by variable, with like terms merged and zeros dropped.
  std::vector<Term> simplified() const;
  void simplify() { terms_ = simplified(); }

 private:
  std::vector<Term> terms_;
};

LinearCombination operator+(LinearCombination x, const LinearCombination& y);
LinearCombination operator-(LinearCombination x, const LinearCombination& y);
LinearCombination operator*(const Fr& factor, const LinearCombination& x);

// a · b = c. The parameter files fix which side each term is on.
struct Constraint {
  LinearCombination a;
  LinearCombination b;
  LinearCombination c;
};

}  // namespace grotto

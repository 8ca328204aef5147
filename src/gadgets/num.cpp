#include "gadgets/num.h"

namespace grotto {

Nums new_nums(Synthesizer& cs, std::span<const Fr> values) {
  Nums nums;
  nums.reserve(values.size());
  for (const Fr& value : values) nums.push_back(new_num(cs, value));
  return nums;
}

Num new_public_num(Synthesizer& cs, const Fr& value) {
  const Num num = new_num(cs, value);
  const Variable input = cs.new_input(value);
  cs.enforce([&] { return Constraint{input, kOne, num}; });
  return num;
}

bool enforce_equal(Synthesizer& cs, const Num& x, const Num& y) {
  cs.enforce([&] { return Constraint{x, kOne, y}; });
  return x.value == y.value;
}

Num add(Synthesizer& cs, const Num& x, const Num& y) {
  return new_sum(cs, x.value + y.value, [&] { return x + y; });
}

Num multiply(Synthesizer& cs, const Num& x, const Num& y) {
  const Num z = new_num(cs, x.value * y.value);
  cs.enforce([&] { return Constraint{x, y, z}; });
  return z;
}

Num pick(Synthesizer& cs, const Bit& condition, const Num& x, const Num& y) {
  const Num z = new_num(cs, condition.value ? x.value : y.value);
  cs.enforce([&] { return Constraint{y - x, condition, y - z}; });
  return z;
}

Num select(Synthesizer& cs, std::span<const Num> choices, std::span<const Bit> index) {
  Nums remaining(choices.begin(), choices.end());
  for (size_t bit = index.size(); bit-- > 0;) {
    const size_t half = size_t{1} << bit;
    for (size_t i = 0; i < half; ++i) {
      remaining[i] = pick(cs, index[bit], remaining[half + i], remaining[i]);
    }
  }
  return remaining[0];
}

}  // namespace grotto

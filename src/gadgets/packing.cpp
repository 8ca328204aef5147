#include "gadgets/packing.h"

namespace grotto {
namespace {

Bits new_bits_of(Synthesizer& cs, const Fr& value, unsigned count) {
  const Fr::Limbs limbs = value.limbs();
  Bits bits(count);
  for (unsigned i = 0; i < count; ++i) bits[i] = new_bit(cs, (limbs[i / 64] >> i % 64 & 1) != 0);
  return bits;
}

}  // namespace

LinearCombination weighted_sum(std::span<const Bit> bits) {
  LinearCombination sum;
  for (unsigned i = 0; i < bits.size(); ++i) sum.add(Fr::power_of_two(i), bits[i]);
  return sum;
}

Fr value_of(std::span<const Bit> bits) {
  Fr::Limbs limbs{};
  for (size_t i = 0; i < bits.size(); ++i) {
    limbs.at(i / 64) |= static_cast<uint64_t>(bits[i].value) << i % 64;
  }
  return Fr(limbs);
}

Num pack(Synthesizer& cs, std::span<const Bit> bits) {
  return new_sum(cs, value_of(bits), [&] { return weighted_sum(bits); });
}

void pack_into_input(Synthesizer& cs, std::span<const Bit> bits) {
  const Variable input = cs.new_input(value_of(bits));
  cs.enforce([&] { return Constraint{weighted_sum(bits), kOne, input}; });
}

Bits unpack(Synthesizer& cs, const Num& x) {
  const auto use = [&] { return GadgetUse{"unpack", {x.variable}}; };
  return cs.place(use, [&] {
    Bits bits = new_bits_of(cs, x.value, Fr::kBits);
    cs.enforce([&] { return Constraint{{}, {}, weighted_sum(bits) - x}; });
    return bits;
  });
}

Bits unpack_low(Synthesizer& cs, const Num& x, unsigned count) {
  Bits bits = new_bits_of(cs, x.value, count);
  cs.enforce([&] { return Constraint{weighted_sum(bits), kOne, x}; });
  return bits;
}

}  // namespace grotto

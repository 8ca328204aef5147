#include "algebra/fr.h"

#include "base/crypto.h"

namespace grotto {

std::optional<Fr> Fr::from_bytes(const Bytes32& bytes) {
  const auto limbs = std::bit_cast<Limbs>(bytes);
  const bool is_element = std::lexicographical_compare(limbs.rbegin(), limbs.rend(),
                                                       kModulus.rbegin(), kModulus.rend());
  return is_element ? std::optional(Fr(limbs)) : std::nullopt;
}

Fr Fr::from_digest(Bytes32 digest) {
  digest.back() &= 0x3f;
  return Fr(std::bit_cast<Limbs>(digest));
}

Fr Fr::secret() {
  for (;;) {
    Bytes32 bytes;
    fill_with_secret_randomness(bytes);
    bytes.back() &= 0x7f;
    if (const auto element = from_bytes(bytes); element && !element->is_zero()) return *element;
  }
}

Fr Fr::power_of_two(unsigned exponent) {
  Limbs limbs{};
  limbs.at(exponent / 64) = uint64_t{1} << (exponent % 64);
  return Fr(limbs);
}

Fr Fr::pow(uint64_t exponent) const {
  Fr result = one();
  for (Fr square = *this; exponent != 0; exponent >>= 1, square = square.squared()) {
    if ((exponent & 1) != 0) result *= square;
  }
  return result;
}

Fr Fr::inverse() const {
  Fr result;
  blst_fr_inverse(&result.value_, &value_);
  return result;
}

}  // namespace grotto

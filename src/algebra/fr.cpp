#include "algebra/fr.h"

#include "base/crypto.h"

namespace grotto {

std::optional<Fr> Fr::from_bytes(const Bytes32& bytes) {
  const auto scalar = std::bit_cast<blst_scalar>(bytes);
  if (!blst_scalar_fr_check(&scalar)) return std::nullopt;
  return Fr(std::bit_cast<Limbs>(bytes));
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

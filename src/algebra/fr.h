#pragma once

#include <blst.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "base/bytes.h"

namespace grotto {

// An element of BLS12-381's scalar field, held in Montgomery form with R = 2^256.
class Fr {
 public:
  static constexpr unsigned kBits = 255;
  static constexpr unsigned kCapacity = 254;  // Every integer of this many bits is an element.

  // The canonical integer, low limb first.
  using Limbs = std::array<uint64_t, 4>;
  static constexpr Limbs kModulus{0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805,
                                  0x73eda753299d7d48};

  constexpr Fr() = default;
  explicit Fr(uint64_t value) : Fr(Limbs{value, 0, 0, 0}) {}
  explicit Fr(const Limbs& limbs) { blst_fr_from_uint64(&value_, limbs.data()); }

  static constexpr Fr one() {
    Fr one;
    one.value_ = {{0x00000001fffffffe, 0x5884b7fa00034802, 0x998c4fefecbc4ff5, 0x1824b159acc5056f}};
    return one;
  }

  // Empty if the little-endian integer is not below the modulus.
  static std::optional<Fr> from_bytes(const Bytes32& bytes);
  // The low 254 bits, which is how Filecoin turns a SHA-256 digest into an element.
  static Fr from_digest(Bytes32 digest);
  // Uniform among the non-zero elements, from the system's secure generator.
  static Fr secret();
  static Fr power_of_two(unsigned exponent);

  Limbs limbs() const {
    Limbs limbs;
    blst_uint64_from_fr(limbs.data(), &value_);
    return limbs;
  }
  Bytes32 to_bytes() const { return std::bit_cast<Bytes32>(limbs()); }

  bool operator==(const Fr& other) const {
    return std::bit_cast<Limbs>(value_) == std::bit_cast<Limbs>(other.value_);
  }
  bool is_zero() const { return *this == Fr(); }

  friend Fr operator+(const Fr& x, const Fr& y) { return apply(blst_fr_add, x, y); }
  friend Fr operator-(const Fr& x, const Fr& y) { return apply(blst_fr_sub, x, y); }
  friend Fr operator*(const Fr& x, const Fr& y) { return apply(blst_fr_mul, x, y); }
  Fr operator-() const { return Fr() - *this; }
  Fr& operator+=(const Fr& other) { return assign(blst_fr_add, other); }
  Fr& operator-=(const Fr& other) { return assign(blst_fr_sub, other); }
  Fr& operator*=(const Fr& other) { return assign(blst_fr_mul, other); }

  Fr squared() const { return *this * *this; }
  Fr pow(uint64_t exponent) const;
  Fr inverse() const;  // Of zero, zero.

  size_t hash() const { return value_.l[0]; }

 private:
  using Operation = void(blst_fr*, const blst_fr*, const blst_fr*);

  static Fr apply(Operation operation, const Fr& x, const Fr& y) {
    Fr result;
    operation(&result.value_, &x.value_, &y.value_);
    return result;
  }

  Fr& assign(Operation operation, const Fr& other) {
    operation(&value_, &value_, &other.value_);
    return *this;
  }

  blst_fr value_{};
};

// `count` bits, fewer than 64, of an integer from bit `first` on. Those past its end are zero.
inline uint64_t bits_of(const Fr::Limbs& integer, size_t first, unsigned count) {
  const size_t limb = first / 64;
  const __uint128_t above = limb + 1 < integer.size() ? integer[limb + 1] : 0;
  return static_cast<uint64_t>((above << 64 | integer[limb]) >> first % 64) %
         (uint64_t{1} << count);
}

}  // namespace grotto

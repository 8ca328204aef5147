#pragma once

#include <blst.h>

#include <cstring>

namespace grotto {

// Arithmetic on a curve point's coordinate, for the few formulas that blst does not export.
template <class Raw, auto kAdd, auto kSubtract, auto kMultiply, auto kInvert>
struct Coordinate {
  Raw raw;

  friend Coordinate operator+(const Coordinate& x, const Coordinate& y) {
    return apply(kAdd, x, y);
  }
  friend Coordinate operator-(const Coordinate& x, const Coordinate& y) {
    return apply(kSubtract, x, y);
  }
  friend Coordinate operator*(const Coordinate& x, const Coordinate& y) {
    return apply(kMultiply, x, y);
  }

  // Assigning a result copies it, and that copy stalls on blst's narrower stores. These do not.
  void set_difference(const Coordinate& x, const Coordinate& y) { kSubtract(&raw, &x.raw, &y.raw); }
  void set_product(const Coordinate& x, const Coordinate& y) { kMultiply(&raw, &x.raw, &y.raw); }

  bool operator==(const Coordinate& other) const {
    return std::memcmp(&raw, &other.raw, sizeof(Raw)) == 0;
  }
  bool is_zero() const { return *this == Coordinate{}; }

  Coordinate inverse() const {
    Coordinate result;
    kInvert(&result.raw, &raw);
    return result;
  }

 private:
  static Coordinate apply(auto operation, const Coordinate& x, const Coordinate& y) {
    Coordinate result;
    operation(&result.raw, &x.raw, &y.raw);
    return result;
  }
};

// Both in Montgomery form with R = 2^384.
using Fp = Coordinate<blst_fp, blst_fp_add, blst_fp_sub, blst_fp_mul, blst_fp_inverse>;
using Fp2 = Coordinate<blst_fp2, blst_fp2_add, blst_fp2_sub, blst_fp2_mul, blst_fp2_inverse>;

}  // namespace grotto

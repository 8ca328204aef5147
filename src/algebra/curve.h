// BLS12-381's two groups as value types over blst.
#pragma once

#include <blst.h>

#include <array>
#include <span>
#include <vector>

#include "algebra/coordinate.h"
#include "algebra/fr.h"

namespace grotto {

struct G1 {
  using Field = Fp;
  using RawAffine = blst_p1_affine;
  using RawPoint = blst_p1;
  static constexpr auto add = blst_p1_add_or_double;
  static constexpr auto add_affine = blst_p1_add_or_double_affine;
  static constexpr auto is_infinity = blst_p1_is_inf;
  static constexpr auto multiply = blst_p1_mult;
  static constexpr auto negate = blst_p1_cneg;
  static constexpr auto generator = blst_p1_generator;
  static constexpr auto from_affine = blst_p1_from_affine;
  static constexpr auto to_affine = blst_p1_to_affine;
  static constexpr auto all_to_affine = blst_p1s_to_affine;
  static constexpr auto in_group = blst_p1_affine_in_g1;
  static constexpr auto serialize = blst_p1_affine_serialize;
  static constexpr auto deserialize = blst_p1_deserialize;
  static constexpr auto compress = blst_p1_affine_compress;
  static constexpr auto uncompress = blst_p1_uncompress;
  static constexpr auto sum = blst_p1s_add;
};

struct G2 {
  using Field = Fp2;
  using RawAffine = blst_p2_affine;
  using RawPoint = blst_p2;
  static constexpr auto add = blst_p2_add_or_double;
  static constexpr auto add_affine = blst_p2_add_or_double_affine;
  static constexpr auto is_infinity = blst_p2_is_inf;
  static constexpr auto multiply = blst_p2_mult;
  static constexpr auto negate = blst_p2_cneg;
  static constexpr auto generator = blst_p2_generator;
  static constexpr auto from_affine = blst_p2_from_affine;
  static constexpr auto to_affine = blst_p2_to_affine;
  static constexpr auto all_to_affine = blst_p2s_to_affine;
  static constexpr auto in_group = blst_p2_affine_in_g2;
  static constexpr auto serialize = blst_p2_affine_serialize;
  static constexpr auto deserialize = blst_p2_deserialize;
  static constexpr auto compress = blst_p2_affine_compress;
  static constexpr auto uncompress = blst_p2_uncompress;
  static constexpr auto sum = blst_p2s_add;
};

// A point as it is stored. (0, 0), which is not on the curve, stands for infinity.
template <class Group>
struct Affine {
  using Field = typename Group::Field;
  static constexpr size_t kEncodedSize = 2 * sizeof(Field);
  static constexpr size_t kCompressedSize = sizeof(Field);

  Field x{};
  Field y{};

  // Both readers throw unless the bytes hold a finite point on the curve. Neither checks the
  // subgroup, which costs a hundred times more.
  static Affine decode(std::span<const uint8_t, kEncodedSize> bytes);
  static Affine decompress(std::span<const uint8_t, kCompressedSize> bytes);
  std::array<uint8_t, kEncodedSize> encode() const;
  std::array<uint8_t, kCompressedSize> compress() const;

  bool is_infinity() const { return x.is_zero() && y.is_zero(); }
  bool in_group() const { return Group::in_group(raw()); }
  Affine operator-() const { return {x, Field{} - y}; }
  bool operator==(const Affine&) const = default;

  auto* raw() { return reinterpret_cast<typename Group::RawAffine*>(this); }
  auto* raw() const { return reinterpret_cast<const typename Group::RawAffine*>(this); }
};

// A point as it is computed with, in Jacobian coordinates. The default is infinity.
template <class Group>
struct Point {
  typename Group::RawPoint raw{};

  Point() = default;
  Point(const Affine<Group>& affine) { Group::from_affine(&raw, affine.raw()); }
  static Point generator();

  Affine<Group> affine() const;
  bool is_infinity() const { return Group::is_infinity(&raw); }
  bool operator==(const Point& other) const { return affine() == other.affine(); }

  Point& operator+=(const Point& other);
  Point& operator+=(const Affine<Group>& other);
  Point operator-() const;
  Point times(const Fr& scalar) const;
  Point times_power_of_two(unsigned exponent) const;

  friend Point operator+(Point p, const Point& q) { return p += q; }
  friend Point operator*(const Fr& scalar, const Point& p) { return p.times(scalar); }
};

// With one shared inversion. No point may be infinity.
template <class Group>
std::vector<Affine<Group>> to_affine(std::span<const Point<Group>> points);

struct PairingTerm {
  Affine<G1> p;
  Affine<G2> q;
};

// Whether the product of e(p, q) over the terms is one.
bool pairings_cancel(std::span<const PairingTerm> terms);

}  // namespace grotto

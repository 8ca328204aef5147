#include "algebra/curve.h"

#include "base/error.h"
#include "base/parallel.h"

namespace grotto {
namespace {

template <class Group>
Affine<Group> checked(BLST_ERROR outcome, const Affine<Group>& point) {
  if (outcome == BLST_BAD_ENCODING) throw bad_input("not the encoding of a point");
  if (outcome != BLST_SUCCESS) throw bad_input("not a point on the curve");
  if (point.is_infinity()) throw bad_input("the point at infinity");
  return point;
}

}  // namespace

template <class Group>
Affine<Group> Affine<Group>::decode(std::span<const uint8_t, kEncodedSize> bytes) {
  constexpr uint8_t kCompressedFlag = 0x80;
  Affine point;
  const bool is_compressed = (bytes[0] & kCompressedFlag) != 0;
  return checked(is_compressed ? BLST_BAD_ENCODING : Group::deserialize(point.raw(), bytes.data()),
                 point);
}

template <class Group>
Affine<Group> Affine<Group>::decompress(std::span<const uint8_t, kCompressedSize> bytes) {
  Affine point;
  return checked(Group::uncompress(point.raw(), bytes.data()), point);
}

template <class Group>
auto Affine<Group>::encode() const -> std::array<uint8_t, kEncodedSize> {
  std::array<uint8_t, kEncodedSize> bytes{};
  Group::serialize(bytes.data(), raw());
  return bytes;
}

template <class Group>
auto Affine<Group>::compress() const -> std::array<uint8_t, kCompressedSize> {
  std::array<uint8_t, kCompressedSize> bytes{};
  Group::compress(bytes.data(), raw());
  return bytes;
}

template <class Group>
Point<Group> Point<Group>::generator() {
  Point point;
  point.raw = *Group::generator();
  return point;
}

template <class Group>
Affine<Group> Point<Group>::affine() const {
  Affine<Group> affine;
  Group::to_affine(affine.raw(), &raw);
  return affine;
}

template <class Group>
Point<Group>& Point<Group>::operator+=(const Point& other) {
  Group::add(&raw, &raw, &other.raw);
  return *this;
}

template <class Group>
Point<Group>& Point<Group>::operator+=(const Affine<Group>& other) {
  Group::add_affine(&raw, &raw, other.raw());
  return *this;
}

template <class Group>
Point<Group> Point<Group>::operator-() const {
  Point negated = *this;
  Group::negate(&negated.raw, true);
  return negated;
}

template <class Group>
Point<Group> Point<Group>::times(const Fr& scalar) const {
  Point product;
  Group::multiply(&product.raw, &raw, scalar.to_bytes().data(), Fr::kBits);
  return product;
}

template <class Group>
Point<Group> Point<Group>::times_power_of_two(unsigned exponent) const {
  Point product = *this;
  for (unsigned i = 0; i < exponent; ++i) product += product;
  return product;
}

template <class Group>
std::vector<Affine<Group>> to_affine(std::span<const Point<Group>> points) {
  std::vector<Affine<Group>> affine(points.size());
  if (points.empty()) return affine;
  // To blst, a list of pointers that ends after its first entry is one contiguous array.
  const std::array<const typename Group::RawPoint*, 2> array{&points[0].raw, nullptr};
  Group::all_to_affine(affine[0].raw(), array.data(), points.size());
  return affine;
}

bool pairings_cancel(std::span<const PairingTerm> terms) {
  const std::vector<blst_fp12> factors = parallel_map(terms.size(), [&](size_t i) {
    const auto& [p, q] = terms[i];
    blst_fp12 factor = *blst_fp12_one();
    if (!p.is_infinity() && !q.is_infinity()) blst_miller_loop(&factor, q.raw(), p.raw());
    return factor;
  });
  blst_fp12 product = *blst_fp12_one();
  for (const blst_fp12& factor : factors) blst_fp12_mul(&product, &product, &factor);
  blst_final_exp(&product, &product);
  return blst_fp12_is_one(&product);
}

template struct Affine<G1>;
template struct Affine<G2>;
template struct Point<G1>;
template struct Point<G2>;
template std::vector<Affine<G1>> to_affine(std::span<const Point<G1>>);
template std::vector<Affine<G2>> to_affine(std::span<const Point<G2>>);

}  // namespace grotto

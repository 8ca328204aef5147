#include "groth16/proof.h"

#include "base/error.h"

namespace grotto {
namespace {

template <class Group>
Affine<Group> read_point(ByteReader& reader, std::string_view name) {
  return in_context(name, [&] {
    const auto point = Affine<Group>::decompress(reader.take<Affine<Group>::kCompressedSize>());
    if (!point.in_group()) throw bad_input("a point outside the prime-order subgroup");
    return point;
  });
}

}  // namespace

Bytes Proof::encode() const {
  Bytes bytes;
  append(bytes, a.compress());
  append(bytes, b.compress());
  append(bytes, c.compress());
  return bytes;
}

Proof Proof::decode(std::span<const uint8_t, kSize> bytes) {
  ByteReader reader(bytes);
  return {read_point<G1>(reader, "A"), read_point<G2>(reader, "B"), read_point<G1>(reader, "C")};
}

}  // namespace grotto

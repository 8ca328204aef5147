#pragma once

#include <vector>

#include "algebra/curve.h"
#include "base/os/file.h"

namespace grotto {

// A `.vk` file, which is also how every `.params` file starts.
struct VerifyingKey {
  Affine<G1> alpha;
  Affine<G1> beta_g1;
  Affine<G2> beta;
  Affine<G2> gamma;
  Affine<G1> delta_g1;
  Affine<G2> delta;
  std::vector<Affine<G1>> inputs;  // The constant 1 first.

  static constexpr size_t kFixedPartSize =
      3 * (Affine<G1>::kEncodedSize + Affine<G2>::kEncodedSize);

  static constexpr uint64_t encoded_size(uint64_t input_count) {
    return kFixedPartSize + sizeof(uint32_t) + input_count * Affine<G1>::kEncodedSize;
  }

  // The bytes of the key that `file` starts with.
  static Bytes read_encoding(const InputFile& file);
  static VerifyingKey decode(ByteReader& reader);
  Bytes encode() const;
};

}  // namespace grotto

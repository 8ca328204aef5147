#pragma once

#include <functional>

#include "groth16/derived_key_format.h"
#include "r1cs/witness.h"

namespace grotto {

struct DerivedKeyContents {
  const Circuit& circuit;
  const VerifyingKey& key;
  const Witness& reference;
  Affine<G1> constant;
  // Fills `encoded` with the section's points from `first` on. It is called in the file's order.
  std::function<void(DerivedSection, size_t first, std::span<uint8_t> encoded)> encode;
};

// Puts bytes at an offset of a file. Several threads call it at once.
using WriteAt = std::function<void(uint64_t offset, ByteView bytes)>;

// Writes all DerivedLayout::of(circuit).file_size() bytes, through a buffer of about
// `buffer_points`. Throws `unsupported` if a base is the point at infinity.
void write_derived_key(const DerivedKeyContents& contents, size_t buffer_points,
                       const WriteAt& write);

}  // namespace grotto

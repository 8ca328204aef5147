// Where everything is in a derived key's file. docs/derived-keys.md has the same as a table.
#pragma once

#include "groth16/verifying_key.h"
#include "r1cs/circuit.h"

namespace grotto {

enum class DerivedSection : uint8_t {
  g,  // One base for each row of the circuit, in row order. The domain's padding has none.
  l,  // L*: one for each variable, the inputs too.
};

inline constexpr std::array kDerivedSections{DerivedSection::g, DerivedSection::l};

std::string_view section_name(DerivedSection section);

// The header is followed by a checksum for each block, and then by four parts.
struct DerivedLayout {
  static constexpr size_t kPointSize = Affine<G1>::kEncodedSize;
  static constexpr size_t kBlockPoints = 1024;
  static constexpr size_t kBlockSize = kBlockPoints * kPointSize;

  // Each part is cut into blocks from its own start, so only its last block can be short.
  struct Part {
    std::string_view name;
    uint64_t offset = 0;
    uint64_t size = 0;
    size_t first_block = 0;  // Its place in the list of checksums.

    uint64_t end() const { return offset + size; }
    size_t end_block() const { return first_block + divide_up(size, kBlockSize); }
  };

  uint32_t row_count = 0;
  uint32_t variable_count = 0;
  uint32_t field_count = 0;

  static DerivedLayout of(const Circuit& circuit) {
    return {circuit.row_count, circuit.variable_count(), circuit.fields.count()};
  }

  uint32_t count(DerivedSection section) const {
    return section == DerivedSection::g ? row_count : variable_count;
  }

  Part reference_bits() const { return parts()[0]; }
  Part reference_fields() const { return parts()[1]; }
  Part part(DerivedSection section) const { return parts()[2 + static_cast<size_t>(section)]; }
  size_t block_count() const { return parts().back().end_block(); }
  uint64_t file_size() const { return parts().back().end(); }

  bool operator==(const DerivedLayout&) const = default;

 private:
  std::array<Part, 4> parts() const;
};

struct DerivedHeader {
  static constexpr uint32_t kVersion = 1;
  static constexpr size_t kSize = 160;

  DerivedLayout layout;
  Bytes32 key_digest{};
  Affine<G1> constant;  // K. It is the only point of the file that may be infinity.

  static Bytes32 digest_of(const VerifyingKey& key);

  // Throws bad_input unless the file starts with an intact header of this version.
  static DerivedHeader read(const InputFile& file);
  Bytes encode() const;

  // A block's checksum is seeded with this plus the block's number, so a block is intact only in
  // its own place, and under its own header.
  uint64_t seed() const;
};

}  // namespace grotto

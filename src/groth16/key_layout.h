// After its verifying key a `.params` file has five sections, each a big-endian 32-bit count and
// then that many uncompressed points. Anything that follows them is ignored.
#pragma once

#include <array>
#include <string_view>

#include "algebra/curve.h"
#include "r1cs/circuit.h"

namespace grotto {

enum class Section : uint8_t {
  h,     // One base for each coefficient of the quotient.
  l,     // One for each aux variable.
  a,     // One for each variable that occurs in A.
  b_g1,  // One for each variable that occurs in B.
  b_g2,
};

inline constexpr std::array kSections{Section::h, Section::l, Section::a, Section::b_g1,
                                      Section::b_g2};

std::string_view section_name(Section section);

inline size_t point_size(Section section) {
  return section == Section::b_g2 ? Affine<G2>::kEncodedSize : Affine<G1>::kEncodedSize;
}

// The variables that have a base in the section, in the order of those bases. Not for Section::h.
IndexSet variables_with_bases(const Circuit& circuit, Section section);

struct KeyLayout {
  uint32_t input_count = 0;
  std::array<uint32_t, kSections.size()> counts{};

  static KeyLayout of(const Circuit& circuit);

  uint32_t count(Section section) const { return counts[static_cast<size_t>(section)]; }
  uint64_t size(Section section) const { return uint64_t{count(section)} * point_size(section); }
  uint64_t offset(Section section) const;  // Of its first point.
  uint64_t count_offset(Section section) const { return offset(section) - sizeof(uint32_t); }
  uint64_t file_size() const { return offset(Section::b_g2) + size(Section::b_g2); }
};

}  // namespace grotto

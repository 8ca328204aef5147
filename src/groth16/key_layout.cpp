#include "groth16/key_layout.h"

#include "groth16/verifying_key.h"

namespace grotto {

std::string_view section_name(Section section) {
  constexpr std::array<std::string_view, kSections.size()> kNames{"h", "l", "a", "b_g1", "b_g2"};
  return kNames[static_cast<size_t>(section)];
}

IndexSet variables_with_bases(const Circuit& circuit, Section section) {
  if (section != Section::l) return section == Section::a ? circuit.in_a : circuit.in_b;
  Bitmap aux(circuit.variable_count());
  aux.set_range(circuit.input_count, circuit.variable_count());
  return IndexSet(std::move(aux));
}

KeyLayout KeyLayout::of(const Circuit& circuit) {
  return {circuit.input_count,
          {static_cast<uint32_t>(circuit.domain().size() - 1), circuit.aux_count,
           circuit.in_a.count(), circuit.in_b.count(), circuit.in_b.count()}};
}

uint64_t KeyLayout::offset(Section section) const {
  uint64_t offset = VerifyingKey::encoded_size(input_count) + sizeof(uint32_t);
  for (const Section earlier : kSections) {
    if (earlier < section) offset += size(earlier) + sizeof(uint32_t);
  }
  return offset;
}

}  // namespace grotto

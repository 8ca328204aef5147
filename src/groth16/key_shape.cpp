#include "groth16/key_shape.h"

#include "groth16/derived_key_format.h"

namespace grotto {
namespace {

// The circuit owns the set, which may take 25 MB.
std::shared_ptr<const IndexSet> borrowed(const IndexSet& set) {
  return {std::shared_ptr<void>(), &set};
}

uint32_t count_in_both(const IndexSet& x, const IndexSet& y) {
  uint32_t count = 0;
  for (size_t i = 0; i < x.words().size(); ++i) count += std::popcount(x.words()[i] & y.words()[i]);
  return count;
}

}  // namespace

std::string_view KeySection::name() const {
  return file == SourceFile::params ? section_name(kPlainSources.at(index()))
                                    : section_name(kDerivedSections.at(index()));
}

std::string_view KeySection::stage() const {
  return std::array{"msm-h", "msm-l", "msm-a", "msm-b"}.at(index());
}

KeyShape::KeyShape(const Circuit& circuit, KeyForm form) : circuit(circuit), form_(form) {
  const SourceFile own_file = by_form(form, SourceFile::params, SourceFile::derived);
  Bitmap in_l(circuit.variable_count());
  in_l.set_range(by_form<size_t>(form, circuit.input_count, 0), in_l.size());
  const auto section = [&](Sum sum, SourceFile file,
                           const std::shared_ptr<const IndexSet>& variables) {
    return KeySection{sum, file, variables->count(), variables,
                      count_in_both(*variables, circuit.fields)};
  };
  sections = {KeySection{Sum::quotient, own_file,
                         by_form<uint32_t>(form, KeyLayout::of(circuit).count(Section::h),
                                           circuit.row_count)},
              section(Sum::l, own_file, std::make_shared<IndexSet>(std::move(in_l))),
              section(Sum::a, SourceFile::params, borrowed(circuit.in_a)),
              section(Sum::b, SourceFile::params, borrowed(circuit.in_b))};
}

uint64_t KeyShape::size_of_bases() const {
  uint64_t size = 0;
  for (const KeySection& section : sections) size += section.size();
  return size;
}

}  // namespace grotto
